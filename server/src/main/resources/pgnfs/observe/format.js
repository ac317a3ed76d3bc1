// Numbers as people read them.

export const count = (number) => Math.round(number).toLocaleString('en');

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export const perSecond = (number) => `${number > 0 && number < 1 ? number.toFixed(1) : count(number)}/s`;

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return power === 0
    ? `${Math.round(bytes)} B`
    : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGTP'[power - 1]}iB`;
}

export const throughput = (bytes) => `${size(bytes)}/s`;

export function duration(seconds) {
  const [scale, unit] = seconds >= 1 ? [1, 's'] : seconds >= 1e-3 ? [1e3, 'ms'] : [1e6, 'µs'];
  return seconds === 0 ? '0 s' : `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/** Both times are the server's, so the browser's clock does not matter. */
export function ago(time, now) {
  const seconds = Math.max(0, (Date.parse(now) - Date.parse(time)) / 1000);
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min']];
  const [length, unit] = units.find(([each]) => seconds >= 2 * each) ?? [1, 's'];
  return `${Math.floor(seconds / length)} ${unit} ago`;
}
