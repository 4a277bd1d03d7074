import { path } from '../api.js';
import { h, icon } from '../dom.js';
import { t } from '../language.js';
import { card, deliveryTable, heading, loaded, notice, select, state } from '../widgets.js';
import { channels, phases } from '../words.js';

const periods = { '': t('Any time'), 1: t('Last 24 hours'), 7: t('Last 7 days'), 30: t('Last 30 days') };
const idShape = /^[a-z0-9][a-z0-9.-]*(:\d+)?$/;

export const searchBox = (label, value, search, ...filters) =>
  h('form.search', { role: 'search', onsubmit: event => { event.preventDefault(); search(event.target.elements.q.value.trim()); } },
    h('.box', icon('search'), h('input', { type: 'search', name: 'q', value, placeholder: label, 'aria-label': label, autofocus: true, autocomplete: 'off', spellcheck: 'false' })),
    filters, h('button.primary', t('Search')));

// Nobody should have to know what kind of thing they pasted, so it is looked for as each.
function filtersFor({ q, days, phase, channel, category }) {
  const common = { phase, channel, category, since: days > 0 && new Date(Date.now() - days * 864e5).toISOString() };
  if (!q) return [common];
  return ['to', 'subscriber', 'key', 'providerMessageID', ...(idShape.test(q) ? ['id'] : [])].map(field => ({ ...common, [field]: q }));
}

// nextPage adds a page of each filter to what was found before.
async function nextPage(view, before) {
  const answers = await Promise.allSettled(before.filters.map(filter => view.api.get('messages', filter)));
  // A text that is too long for a field is not that.
  const failed = answers.find(({ reason }) => reason && reason.status !== 422);
  const found = [...before.found, ...answers.flatMap(({ value }) => value?.items ?? [])];
  if (failed && !found.length) throw failed.reason;
  return {
    found: [...new Map(found.map(one => [[one.id, one.createdAt, one.channel].join(), one])).values()].sort((a, b) => b.createdAt.localeCompare(a.createdAt)),
    filters: before.filters.flatMap((filter, n) => (answers[n].value?.next ? { ...filter, after: answers[n].value.next } : [])),
    partial: Boolean(failed),
  };
}

function results(view) {
  let before = { found: [], filters: filtersFor(view.query) };
  const element = loaded(view, () => nextPage(view, before), page => [
    page.partial && notice('warn', t('History is unavailable for now, so this may not be all.')),
    card(null, page.found.length ? deliveryTable(view, page.found) : nothing(view)),
    page.filters.length > 0 && h('button.more', { onclick: () => { before = page; element.reload(); } }, t('Show more')),
  ], page => page.partial && 3);
  return element;
}

function nothing(view) {
  return Object.keys(view.query).length
    ? state('search', t('Nothing matches'), t('Give the whole address or id, and check the filters and the namespace.'))
    : state('send', t('Nothing has been sent yet'), t('Deliveries appear here as soon as they are registered.'));
}

export function searchPage(view) {
  const title = heading(t('Deliveries'), t('Find out what became of a message.'));
  if (!view.may('list history')) {
    return [title,
      searchBox(t('A message’s id'), '', id => id && location.assign(view.link(path`deliveries/${id}`))),
      card(null, state('lock', t('You may look messages up only by id'), t('Searching takes the right to list history.')))];
  }
  const { query } = view;
  const narrow = change => {
    const link = view.link('deliveries', { ...query, q: box.elements.q.value.trim(), ...change });
    if (link === location.hash) dispatchEvent(new Event('hashchange'));
    else location.assign(link);
  };
  const box = searchBox(t('Phone, email, subscriber, key or id'), query.q, q => narrow({ q }),
    select(t('Status'), { '': t('Any status'), ...phases }, query.phase ?? '', phase => narrow({ phase })),
    select(t('Channel'), { '': t('Any channel'), ...channels }, query.channel ?? '', channel => narrow({ channel })),
    select(t('Period'), periods, query.days ?? '', days => narrow({ days })));
  return [title, box,
    query.category && h('.row', h('button', { onclick: () => narrow({ category: '' }) }, `${t('Type')}: ${query.category}`, icon('cross'))),
    results(view)];
}
