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
 * @typedef {{seq: string, time: string, level?: string, player?: string, shard?: string, batch_id?: string, records_dropped?: {moved?: boolean},
 *   undone_by?: {seq: string, partly?: boolean}}} LogEvent
 * @typedef {{player?: string, type: string, events: string, first_seq: string, last_seq: string,
 *   first_time: string, last_time: string}} TallyRow
 * @typedef {{events?: LogEvent[], tally?: {rows?: TallyRow[]}, next?: string, through?: string,
 *   warnings?: {code: string, message: string}[]}} Found
 * @typedef {{level: string, instance?: InstanceKey, actor?: string, named_at?: string}} StoryRequest
 * @typedef {{layer: string, name: string, at: number[], story: StoryRequest}} Thing
 * @typedef {{instance?: InstanceKey, mesh?: string, events?: LogEvent[], cut?: boolean, standing?: string,
 *   summary?: string, others?: Story[], others_cut?: boolean, level?: string, name?: string}} Story
 *
 * @typedef {{trait: string, negated: boolean, value: string, shape?: Shape}} Term
 * @typedef {{map?: string, level?: string, all_levels: boolean, terms: Term[], zone: string}} Question
 * @typedef {{terms: Term[], filter: Filter, shown: Filter, span: Filter, error?: string}} Reading
 *
 * @typedef {Question & {undo?: string, to?: string, force: boolean}} RepairRequest
 * @typedef {{repair: Rollback, applied: number, to?: string, unused?: string[], outside: number}} Repair
 * @typedef {{operator: string, reason: string, undoes?: string, forced?: boolean,
 *   reversion?: {to_seq?: string, to_slot?: string}}} RolledBack
 * @typedef {{event: LogEvent & {batch_id: string, rolled_back: RolledBack}, size: number, end: number, players: string[],
 *   undone_by?: string}} PastRepair
 * @typedef {{field: string, name?: string, now?: Json, becomes?: Json}} ValueChange
 * @typedef {{level?: string, instance?: InstanceKey, mesh?: string, actor?: string, parameter?: string, game_record?: string, of_player?: string,
 *   at?: number[], now?: string, becomes?: string, seq?: string, player?: string, type?: string,
 *   area?: string, trigger?: string, why?: string, to_level?: string, values?: ValueChange[]}} RollbackEntry
 * @typedef {{id?: string, plan?: string, through?: string, events?: string, change_count?: string, conflict_count?: string, changes?: RollbackEntry[],
 *   conflicts?: RollbackEntry[], warnings?: {message: string}[], receipt?: {seq: string, issues?: {message: string}[]}}} Rollback
 *
 * @typedef {{slot: string, kind?: string, seq: string, time: string, location?: string,
 *   counts?: Record<string, string>, mends?: number}} Slot
 * @typedef {string | number | boolean | null | Fields | Array<string | number | Fields>} Json
 * @typedef {{[field: string]: Json}} Fields
 * @typedef {{has_record: boolean, standing?: string, fields: Fields | null}} Side
 * @typedef {{kind: string, level?: string, name: string, component?: string, mesh?: string, at?: number[], nth?: number,
 *   design: Fields | null, sides: Side[]}} Inspected
 * @typedef {{seqs: number[], total: number, page: number, first: number, records: Inspected[]}} RecordPage
 *
 * @typedef {{name: string, min: number[], max: number[]}} Cell
 * @typedef {{name: string, on: boolean, shapes: Shape[]}} Region
 * @typedef {{seq: number, time: string, design: string, levels: number, areas: Region[], triggers: Region[],
 *   labels: {name: string, at: number[]}[]}} SceneHeading
 */
export {};
