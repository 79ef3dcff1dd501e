// The messages that the page reads, as JSON carries them: a 64-bit number is text, and a zero is absent.

/**
 * @typedef {{center: number[], radius?: number, extent?: number[], half_height?: number, rotation?: number[]}} Solid
 * @typedef {{sphere?: Solid, box?: Solid, other?: Solid, capsule?: Solid, hull?: {points: number[]}}} Shape
 * @typedef {Record<string, Array<string | Shape>>} Selection
 * @typedef {{only: Selection, except: Selection, since?: string, until?: string}} Filter
 * @typedef {{actor: string, component: string, at: number[], nth?: number, added?: boolean}} InstanceKey
 *
 * @typedef {object} Body The fields of an event's body that the page shows.
 * @property {number[]} [at]
 * @property {number[]} [to]
 * @property {string} [mesh]
 * @property {string} [actor]
 * @property {string} [name]
 * @property {string} [slot]
 * @property {string} [trigger]
 * @property {string} [cause]
 * @property {string} [operator]
 * @property {string} [reason]
 * @property {string} [undoes]
 * @property {InstanceKey[]} [instances]
 *
 * @typedef {{seq: string, time: string, level?: string, player?: string, shard?: string, batch_id?: string,
 *   undone_by?: {seq: string, partly?: boolean}}} LogEvent
 * @typedef {{player?: string, type: string, events: string, first_seq: string, last_seq: string,
 *   first_time: string, last_time: string}} TallyRow
 * @typedef {{events?: LogEvent[], tally?: {rows?: TallyRow[]}, next?: string, through?: string,
 *   warnings?: {code: string, message: string}[]}} Found
 * @typedef {{level: string, instance?: InstanceKey, actor?: string}} StoryRequest
 * @typedef {{instance?: InstanceKey, mesh?: string, events?: LogEvent[], cut?: boolean, standing?: string,
 *   summary?: string, others?: Story[], others_cut?: boolean}} Story
 *
 * @typedef {{filter?: Filter, undo?: string, force?: boolean}} RollbackRequest
 * @typedef {{level: string, instance?: InstanceKey, mesh?: string, actor?: string, parameter?: string, game_record?: string, of_player?: string,
 *   at?: number[], now?: string, becomes?: string, seq?: string, player?: string, type?: string,
 *   area?: string, trigger?: string, why?: string}} RollbackEntry
 * @typedef {{plan?: string, events?: string, change_count?: string, conflict_count?: string, changes?: RollbackEntry[],
 *   conflicts?: RollbackEntry[], receipt?: {seq: string, issues?: {message: string}[]}}} Rollback
 *
 * @typedef {{slot: string, kind?: string, seq: string, time: string, location?: string,
 *   counts?: Record<string, string>, mends?: number}} Slot
 * @typedef {{at?: number[], actor?: string, name?: string, trigger?: string, key?: string, destroyed?: boolean,
 *   spawned?: boolean}} StateRecord
 * @typedef {{actor: string, component: string, mesh?: string}} ComponentState
 * @typedef {{level: string, components?: ComponentState[]}} LevelState
 * @typedef {{levels?: LevelState[], next?: string}} State
 *
 * @typedef {{name: string, on: boolean, shapes: Shape[]}} Region
 * @typedef {{seq: number, time: string, design: string, areas: Region[], triggers: Region[],
 *   labels: {name: string, at: number[]}[]}} SceneHeading
 */
export {};
