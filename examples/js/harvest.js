// An analytics consumer: it counts each world's fellings from the feed, skips repeats, and takes back what a
// restore has lost.
//
//   npm install && node harvest.js
//   COPPICE_NATS=tls://analytics:SECRET@HOST:4222 COPPICE_CA=coppice.crt node harvest.js
//
// It reads from the start of the feed each time. A real one keeps `latest` beside its results, and uses a durable consumer.
// @ts-check
import {jetstream} from '@nats-io/jetstream';
import {connect} from '@nats-io/transport-node';

/**
 * @typedef {{world: string, epoch: number, seq: number, part: number, type: string, cause: ?string, player: ?string,
 *   mesh: ?string, x: ?number, y: ?number}} Row
 */

/** @type {Map<string, Row>} The last row of each world. */
const latest = new Map();
/** @type {Map<string, number[]>} The seqs of each world's fellings, in order. */
const felled = new Map();

/**
 * A world's rows come in the order of epoch, seq and part, so one that isn't past the last is a repeat.
 * @param {Row} row
 * @returns {boolean}
 */
function isNew(row) {
  const last = latest.get(row.world);
  if (last && (row.epoch - last.epoch || row.seq - last.seq || row.part - last.part) <= 0) return false;
  if (last && row.epoch > last.epoch && row.seq <= last.seq) takeBack(row.world, row.seq);
  latest.set(row.world, row);
  return true;
}

/**
 * After a restore the seqs go back, in a higher epoch. The earlier rows from that seq on are void.
 * @param {string} world
 * @param {number} seq
 */
function takeBack(world, seq) {
  const kept = (felled.get(world) ?? []).filter((earlier) => earlier < seq);
  felled.set(world, kept);
  console.log(`${world} was restored to seq ${seq - 1}: ${kept.length} felled`);
}

/**
 * Connects as Coppice's own programs do. The library takes no login from an address, so that is done here.
 * @param {string} addresses Separated by commas. The first has the login, if there is one.
 * @param {string} [caFile]
 */
function logIn(addresses, caFile) {
  const urls = addresses.split(',').map((address) => new URL(address));
  /** @type {import('@nats-io/transport-node').NodeConnectionOptions} */
  const options = {servers: urls.map((url) => url.host), maxReconnectAttempts: -1};
  if (caFile || urls[0].protocol === 'tls:') options.tls = {caFile};
  if (urls[0].username) {
    options.user = decodeURIComponent(urls[0].username);
    options.pass = decodeURIComponent(urls[0].password);
    options.inboxPrefix = `_INBOX.${options.user}`; // A user may subscribe to nothing else.
  }
  return connect(options);
}

let connection;
try {
  connection = await logIn(process.env.COPPICE_NATS ?? 'nats://127.0.0.1:4222', process.env.COPPICE_CA);
} catch (error) {
  console.error(`cannot connect: ${error}`);
  console.error('give COPPICE_NATS as tls://NAME:SECRET@HOST:4222, and the certificate to trust as COPPICE_CA');
  process.exit(1);
}
const consumer = await jetstream(connection).consumers.get('COPPICE_FEED');
for await (const message of await consumer.consume()) {
  for (const line of message.string().trimEnd().split('\n')) {
    /** @type {Row} */
    const row = JSON.parse(line);
    if (!isNew(row) || row.type !== 'instance_removed' || row.cause) continue;
    const seqs = felled.get(row.world) ?? [];
    seqs.push(row.seq);
    felled.set(row.world, seqs);
    console.log(`${row.mesh} at ${row.x},${row.y} by ${row.player ?? 'nobody'}: ${seqs.length} felled in ${row.world}`);
  }
}
