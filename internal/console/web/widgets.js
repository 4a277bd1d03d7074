import { path, Problem } from './api.js';
import { h, icon, replace } from './dom.js';
import { inFull, minute, t } from './language.js';
import { channels, isHeld, isLeftOut, phases, reasonLabel } from './words.js';

export const heading = (title, about, ...actions) =>
  h('header.heading', h('div', h('h1', { tabindex: -1 }, title), about && h('p.muted', about)), h('.row', actions));

export const backTo = (href, label) => h('a.back', { href }, icon('back'), label);

export const card = (title, ...children) => h('section.card', title && h('h2', title), children);

export const badge = (tone, text) => h(`span.badge.${tone}`, text);

export const notice = (tone, ...children) => h(`.notice.${tone}`, { role: tone === 'bad' ? 'alert' : 'status' }, icon(tone === 'good' ? 'check' : 'warning'), h('div', children));

export const state = (picture, title, about, ...more) => h('.state', h('span.disc', icon(picture)), h('strong', title), about && h('p.muted', about), more);

export const channel = name => h('span.channel', icon(name), channels[name] ?? name);

export const time = (moment, format = minute) => h('time', { datetime: moment, title: inFull(moment) }, format(moment));

// facts lists [name, value] pairs, but for those without a value.
export const facts = (...pairs) => h('dl.facts', pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]));

// select puts the option without a value first.
export const select = (label, options, chosen, onchange) =>
  h('select', { 'aria-label': label, onchange: event => onchange(event.target.value) },
    Object.entries(options).sort(([a], [b]) => Boolean(a) - Boolean(b)).map(([value, text]) => h('option', { value, selected: value === chosen }, text)));

// tabs chooses among [value, label] pairs by links.
export const tabs = (label, options, chosen, linkTo) =>
  h('nav.tabs', { 'aria-label': label }, options.map(([value, text]) => h('a', { href: linkTo(value), 'aria-current': value === chosen && 'true' }, text)));

// table takes columns of [title, cell of an item, class].
export const table = (columns, items) =>
  h('.scroll', h('table',
    h('thead', h('tr', columns.map(([title, , kind = '']) => h(`th.${kind}`, { scope: 'col' }, title)))),
    h('tbody', items.map(item => h('tr', columns.map(([, cell, kind = '']) => h(`td.${kind}`, cell(item))))))));

export function standingOf(delivery) {
  if (isLeftOut(delivery)) return { tone: 'quiet', picture: 'skip', label: t('Left out') };
  const [tone, picture] = { PENDING: ['warn', 'clock'], SENDING: ['busy', 'send'], SENT: ['good', 'check'], FAILED: ['bad', 'cross'] }[delivery.phase];
  return { tone, picture, label: phases[delivery.phase] };
}

export function standing(delivery) {
  const { tone, label } = standingOf(delivery);
  return h('span.standing', badge(tone, label), delivery.reason && h('span.muted', reasonLabel(delivery.reason)));
}

export function deliveryTable(view, deliveries) {
  const recipient = delivery => {
    const label = (delivery.channel.includes('push') && delivery.subscriber) || delivery.to || delivery.subscriber || t('(erased)');
    const page = isHeld(delivery) ? path`subscribers/${delivery.subscriber}` : path`deliveries/${delivery.id}`;
    return [h('a.whole-row.clip', { href: view.link(page) }, label), h('small.clip', delivery.id)];
  };
  return h('.folding', table([
    [t('Recipient'), recipient, 'wide'],
    [t('Channel'), delivery => channel(delivery.channel)],
    [t('Status'), standing],
    [t('Type'), delivery => delivery.category ?? delivery.template, 'optional'],
    [t('Registered'), delivery => time(delivery.createdAt), 'right'],
  ], deliveries));
}

export function failure(problem) {
  switch (problem.status) {
    case 0: return state('plug', t('Pabal does not answer'), t('Check your connection. If you came by pabal console, it must still be running.'));
    case 403: return state('lock', t('You may not see this'), t('An administrator can give you the right.'), h('small', problem.message));
    case 404: return state('search', t('Not found'), t('It does not exist in this namespace, or is no longer kept.'));
    case 501: return state('database', t('This needs Postgres'), t('Start the operator with --database-url to keep history, statistics and subscribers.'));
    case 503: return state('database', t('Unavailable for now'), t('The database or the cluster does not answer. Nothing is lost, and this page keeps trying.'));
    default: return state('warning', t('Something went wrong'), problem.message);
  }
}

const passes = problem => problem.status === 0 || problem.status >= 502;

// loaded shows what load gives, and asks again after the seconds that `every` gives for
// it, if any. The element's reload() asks at once.
export function loaded(view, load, show, every = () => 0) {
  const element = h('.loaded', { 'aria-busy': 'true' }, h('.skeleton'));
  let shown, timer, turns = 0;
  const update = (version, render) => {
    if (version !== shown) replace(element, render());
    shown = version;
    element.removeAttribute('aria-busy');
  };
  const again = seconds => {
    if (seconds) timer = setTimeout(() => (document.hidden ? again(seconds) : element.reload()), seconds * 1000);
  };
  element.reload = async () => {
    clearTimeout(timer);
    const turn = ++turns;
    try {
      const data = await load();
      if (turn !== turns) return;
      update(JSON.stringify(data), () => show(data));
      again(every(data));
    } catch (error) {
      if (view.signal.aborted || turn !== turns) return;
      if (!(error instanceof Problem)) throw error;
      update(error.status, () => h('section.card', failure(error)));
      again(passes(error) && 3);
    }
  };
  view.signal.addEventListener('abort', () => clearTimeout(timer));
  element.reload();
  return element;
}

// confirm asks before an action, and stays open to say why if that fails.
export function confirm({ title, body, verb, danger, action }) {
  const problem = h('div');
  const act = async ({ currentTarget: button }) => {
    button.disabled = true;
    try {
      await action();
      dialog.close();
    } catch (error) {
      replace(problem, notice('bad', h('strong', t('That did not work')), h('p', error.message)));
      button.disabled = false;
    }
  };
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove() },
    h('h2', title), body, problem,
    h('.row.end',
      h('button', { autofocus: true, onclick: () => dialog.close() }, t('Close')),
      h(danger ? 'button.danger' : 'button.primary', { onclick: act }, verb)));
  document.body.append(dialog);
  dialog.showModal();
}

export const cancelButton = (view, operation, name, then) =>
  h('button.cancel', {
    onclick: () => confirm({
      title: t('Cancel {name}?', { name }), verb: t('Cancel sending'), danger: true,
      body: h('p', t('What has not gone out will not be sent. What a vendor already has cannot be called back.')),
      action: () => view.api.post(operation).then(then),
    }),
  }, t('Cancel sending'));
