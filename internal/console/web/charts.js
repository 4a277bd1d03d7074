import { h, replace, svg } from './dom.js';
import { compact, number } from './language.js';

const height = 180;
const top = 8;

// roundUp gives an axis a top that halves into a round number.
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return [2, 4, 6, 8, 10].map(times => times * unit).concat(unit >= 10 ? [unit, 3 * unit, 5 * unit] : []).sort((a, b) => a - b).find(limit => limit >= value);
}

export const legend = entries => h('ul.legend', entries.map(({ tone, label, value }) => h('li', h(`i.${tone}`), label, h('b', number(value)))));

// columns stacks the series of each point. Pointing at one, or the arrow keys, puts its numbers in the legend.
export function columns({ label, points, series, tick, caption }) {
  const sum = values => values.reduce((total, value) => total + value, 0);
  const limit = roundUp(Math.max(...points.map(point => sum(series.map(({ key }) => point[key])))));
  const slot = 100 / points.length;
  const readout = h('.readout', { 'aria-live': 'polite' });
  let chosen = -1;

  const choose = index => {
    chosen = index;
    bars.forEach((bar, n) => bar.classList.toggle('chosen', n === index));
    const among = index < 0 ? points : [points[index]];
    replace(readout, legend(series.map(one => ({ ...one, value: sum(among.map(point => point[one.key])) }))), index >= 0 && h('span.muted', caption(points[index].time)));
  };
  const bars = points.map((point, n) => {
    let y = top + height;
    return svg('g', { onpointerenter: () => choose(n) },
      svg('rect.slot', { x: `${n * slot}%`, width: `${slot}%`, y: top, height }),
      series.filter(({ key }) => point[key]).map(({ key, tone }) => {
        const size = Math.max(2, (point[key] / limit) * height);
        return svg(`rect.${tone}`, { x: `${(n + 0.16) * slot}%`, width: `${slot * 0.68}%`, y: (y -= size), height: size, rx: 2 });
      }));
  });
  const step = event => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) choose((Math.max(chosen, move < 0 ? 0 : -1) + move + points.length) % points.length);
  };
  const tickEvery = Math.ceil(points.length / 7);
  choose(-1);
  return h('.chart', readout,
    svg('svg', { height: top + height + 24, role: 'img', 'aria-label': label, tabindex: 0, onkeydown: step, onblur: () => choose(-1), onpointerleave: () => choose(-1) },
      [0, 0.5, 1].map(share => {
        const y = top + height * (1 - share);
        return [svg('line', { x1: 0, x2: '100%', y1: y, y2: y }), svg('text', { x: -8, y: y + 4, 'text-anchor': 'end' }, compact(limit * share))];
      }),
      bars,
      points.map((point, n) => n % tickEvery === 0 &&
        svg('text.tick', { x: `${(n + 0.5) * slot}%`, y: top + height + 18, 'text-anchor': 'middle' }, tick(point.time)))));
}

// bar lays parts of {tone, value} side by side, as shares of whole. The numbers must be told next to it.
export function bar(parts, whole) {
  let x = 0;
  return svg('svg.bar', { 'aria-hidden': 'true' }, parts.filter(({ value }) => value > 0).map(({ tone, value }) => {
    const width = Math.max(0.6, (100 * value) / whole);
    return svg(`rect.${tone}`, { x: `${Math.min((x += width) - width, 100 - width)}%`, width: `${width}%`, height: '100%' });
  }));
}
