// Numbers, times and names as people read them. All times are in UTC, as in `sandy-net log`.

const numberFormat = new Intl.NumberFormat('en');

/** @param {number} number */
export const count = (number) => numberFormat.format(number);

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** @param {string | number} time */
export function moment(time) {
  const date = new Date(time);
  return isNaN(date.getTime()) ? String(time) : date.toISOString().slice(0, -5).replace('T', ' ');
}

/** @param {string | undefined} path */
export const program = (path) => path?.split('/').pop() || 'unknown';

/** @param {number} bytes */
export function size(bytes) {
  const unit = bytes < 1024 ? 0 : Math.floor(Math.log2(bytes) / 10);
  return unit ? `${(bytes / 1024 ** unit).toFixed(1)} ${'KMGTPE'[unit - 1]}iB` : `${bytes} B`;
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (!seconds) return `${Math.round(ms)} ms`;
  if (!minutes) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : `${Math.floor(minutes / 1440)} days`;
}

/** @param {{host?: string, port?: string | number}} target */
export function destination({host = '', port}) {
  return !port ? host : host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** @param {Counts} counts */
export const refusals = (counts) => counts.denied + counts.would_deny;

/** @param {unknown} error */
export const messageOf = (error) => error instanceof Error ? error.message : String(error);
