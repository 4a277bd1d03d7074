import { bar, columns } from '../charts.js';
import { h, replace } from '../dom.js';
import { day, hour, minute, number, percent, t } from '../language.js';
import { card, channel, heading, loaded, state, table, tabs } from '../widgets.js';
import { channels, meaning, phases, priorities, reasonLabel } from '../words.js';
import { health, noProviders } from './providers.js';

const periods = [['1', t('24 hours')], ['7', t('7 days')], ['30', t('30 days')]];
const topReasons = 6;
const topTypes = 30;

const figure = (label, value, note) => h('section.card.figure', h('span.muted', label), h('b', value), h('small', note));

function figures({ total }) {
  return h('.figures',
    figure(t('Messages'), number(total.queued), t('{count} left out beforehand', { count: number(total.leftOut) })),
    figure(t('Taken by a vendor'), percent(total.rates.delivery), t('{count} sent', { count: number(total.sent) })),
    figure(t('Failed'), number(total.failed), t('{rate} of all', { rate: percent(total.failed / total.queued) })),
    figure(t('Opened'), percent(total.rates.open), t('of those that can tell')));
}

function volume({ series, step }) {
  const label = t('Volume and failures');
  return card(label, columns({
    label, points: series, tick: step === 'hour' ? hour : day, caption: step === 'hour' ? minute : day,
    series: [{ key: 'sent', tone: 'accent', label: phases.SENT }, { key: 'pending', tone: 'warn', label: phases.PENDING }, { key: 'failed', tone: 'bad', label: phases.FAILED }],
  }));
}

const ranked = (label, count, meter, title) => h('li', { title }, h('.row.apart', h('span', label), h('span', count)), meter);

function failures(view, report, days) {
  const top = report.failures?.slice(0, topReasons) ?? [];
  return card(t('Why they failed'), top.length === 0 ? state('check', t('No failures')) : [
    h('ul.ranking', top.map(({ reason, count }) => ranked(reasonLabel(reason), h('b', number(count)), bar([{ tone: 'bad', value: count }], top[0].count), meaning({ reason })))),
    view.may('list history') && h('a.onward', { href: view.link('deliveries', { phase: 'FAILED', days }) }, t('See the failures')),
  ]);
}

function funnel(view, report, days) {
  const byType = view.query.by === 'type';
  const stage = (title, count, rate) => [title, row => (row.rates[rate] === null
    ? h('span.muted', { title: t('This cannot be measured here') }, '–')
    : h('.stage-rate', h('span', h('b', percent(row.rates[rate])), h('small', number(row[count]))), bar([{ tone: 'accent', value: row.rates[rate] }], 1)))];
  const typeOf = ({ category }) => (category ? h('a', { href: view.link('deliveries', { category, days }) }, category) : h('span.muted', t('(none)')));
  const choice = tabs(t('Funnel'), [['', t('By channel')], ['type', t('By type')]], byType ? 'type' : '', by => view.link('overview', { days, by }));
  // The report has both, and a new page would lose the reader's place.
  choice.addEventListener('click', event => {
    if (!event.target.matches('a')) return;
    event.preventDefault();
    history.replaceState(null, '', event.target.hash);
    view.query.by = new URLSearchParams(event.target.hash.split('?')[1]).get('by');
    replace(choice.closest('.last'), funnel(view, report, days));
  });
  return h('section.card',
    h('.row.apart', h('h2', t('Funnel')), choice),
    table([
      ...(byType ? [[t('Type'), typeOf]] : []),
      [t('Channel'), row => channel(row.channel)],
      [t('Queued'), row => h('b', number(row.queued))],
      stage(t('Sent'), 'sent', 'delivery'), stage(t('Delivered'), 'delivered', 'reach'),
      stage(t('Opened'), 'opened', 'open'), stage(t('Clicked'), 'clicked', 'click'), stage(t('Opted out'), 'optedOut', 'optOut'),
    ], (byType ? report.types : report.channels).toSorted((a, b) => b.queued - a.queued).slice(0, topTypes)),
    h('small', t('Each rate is of the stage before it. A dash means that nothing reports that stage.')));
}

function backlog({ items }) {
  const size = row => row.waiting + row.sending + row.deferred;
  const most = Math.max(...items.map(size));
  const note = row => row.deferred > 0 && h('small.inline', t('{count} for later', { count: number(row.deferred) }));
  return card(t('Backlog by priority'), h('ul.ranking', items.map(row => ranked(priorities[row.priority], [note(row), h('b', number(size(row)))],
    bar([{ tone: 'busy', value: row.sending }, { tone: 'warn', value: row.waiting }, { tone: 'quiet', value: row.deferred }], most)))));
}

function providers(view, { items }) {
  const troubledFirst = items.toSorted((a, b) => a.ready - b.ready).slice(0, 5);
  return card(t('Providers'), items.length === 0 ? noProviders() : [
    h('ul.ranking', troubledFirst.map(provider => h('li.row.apart',
      h('span.clip', provider.name, h('small.inline', provider.channels.map(name => channels[name]).join(', '))), health(provider)))),
    items.length > troubledFirst.length && h('a.onward', { href: view.link('providers') }, t('See all {count}', { count: items.length })),
  ]);
}

export function overviewPage(view) {
  const days = periods.some(([value]) => value === view.query.days) ? view.query.days : '7';
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  // A report's end is the moment of asking, and would make every one look new.
  const load = async () => ({ ...await view.api.get('stats', { days, timezone }), until: null });
  const statistics = loaded(view, load, report => (report.total.queued + report.total.leftOut === 0
    ? card(null, state('overview', t('Nothing was sent in this period'), t('Figures appear a moment after the first message.')))
    : [figures(report), h('.columns.lead', volume(report), failures(view, report, days)), h('.last', funnel(view, report, days))]), () => 15);
  return h('.stack.overview',
    heading(t('Overview'), null, tabs(t('Period'), periods, days, value => view.link('overview', { ...view.query, days: value }))),
    statistics,
    h('.columns',
      loaded(view, () => view.api.get('backlog'), backlog, () => 5),
      view.may('list channelproviders') && loaded(view, () => view.api.get('providers'), list => providers(view, list), () => 5)));
}
