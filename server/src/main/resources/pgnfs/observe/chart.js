// A line chart of the last few minutes, in SVG.

const SERIES = ['first', 'second'];
const SPANS = [1, 5]; // Minutes: a process that has just started gets the short one.
const MARGIN = { top: 10, right: 2, bottom: 18, left: 76 };

/** Scales whose top halves to a round number. */
export const decimal = (most) => {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * [1, 2, 4, 6, 10].find((step) => step * power >= most * 0.999999);
};
export const binary = (most) => 2 ** Math.ceil(Math.log2(most));

/**
 * Draws samples into a figure, and writes each series's latest value above them.
 * A series is a function of a sample, and returns null where there is no value.
 */
export function draw(figure, samples, { series, format, scale, least }) {
  const svg = figure.querySelector('svg');
  const times = samples.map((sample) => Date.parse(sample.time));
  const end = times.at(-1);
  const minutes = SPANS.find((span) => span * 60_000 >= end - times[0]) ?? SPANS.at(-1);
  const values = series.map((read) => samples.map(read));
  const top = scale(Math.max(least, ...values.flat()));

  const right = svg.clientWidth - MARGIN.right;
  const bottom = svg.clientHeight - MARGIN.bottom;
  const x = (time) => right - ((end - time) / (minutes * 60_000)) * (right - MARGIN.left);
  const y = (value) => bottom - (value / top) * (bottom - MARGIN.top);

  const line = (points) => points
    .map((value, i) => {
      if (value === null || x(times[i]) < MARGIN.left) return '';
      const point = `${x(times[i]).toFixed(1)},${y(value).toFixed(1)}`;
      const continues = i > 0 && points[i - 1] !== null && x(times[i - 1]) >= MARGIN.left;
      return continues ? `L${point}` : `M${point}h0`; // The h0 makes a lone value a dot.
    })
    .join('');

  svg.replaceChildren(
    ...[0, top / 2, top].flatMap((value) => [
      shape('line', { x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
      shape('text', { x: MARGIN.left - 6, y: y(value) + 4, 'text-anchor': 'end' }, format(value)),
    ]),
    shape('text', { x: MARGIN.left, y: bottom + 15 }, `${minutes} min ago`),
    shape('text', { x: right, y: bottom + 15, 'text-anchor': 'end' }, 'now'),
    ...values.map((points, i) => shape('path', { class: SERIES[i], d: line(points) })),
  );
  values.forEach((points, i) => {
    const latest = points.at(-1) ?? null;
    figure.querySelector(`output.${SERIES[i]}`).textContent = latest === null ? '–' : format(latest);
  });
}

function shape(name, attributes, text = '') {
  const element = document.createElementNS('http://www.w3.org/2000/svg', name);
  Object.entries(attributes).forEach(([key, value]) => element.setAttribute(key, value));
  element.textContent = text;
  return element;
}
