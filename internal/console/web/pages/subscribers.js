import { path } from '../api.js';
import { h, replace } from '../dom.js';
import { minute, t } from '../language.js';
import { backTo, badge, card, channel, deliveryTable, facts, heading, loaded, select, state, table, time } from '../widgets.js';
import { channels, meaning, reasonLabel } from '../words.js';
import { searchBox } from './search.js';

const recent = 20;
const mostHeld = 100;

// unless turns the refusals that are an answer into null.
const unless = (...statuses) => problem => {
  if (statuses.includes(problem.status)) return null;
  throw problem;
};

async function findPeople(view, { q, after }) {
  if (!q) return view.may('list subscribers') ? view.api.get('subscribers', { limit: 50, after }) : { items: [] };
  const [byID, byAddress] = await Promise.all([
    view.api.get(path`subscribers/${q}`).catch(unless(403, 404, 422)),
    view.api.get('subscribers', { [q.includes('@') ? 'email' : 'phone']: q }).catch(unless(403, 422)),
  ]);
  return { items: [...(byID ? [byID] : []), ...(byAddress?.items ?? []).filter(({ id }) => id !== byID?.id)] };
}

export function subscribersPage(view) {
  const people = ({ items, next }) => [
    card(null, items.length ? h('.folding', table([
      [t('Id'), person => h('a.whole-row.clip', { href: view.link(path`subscribers/${person.id}`) }, person.id), 'wide'],
      [t('Phone'), person => person.phone],
      [t('Email'), person => person.email],
      [t('Language'), person => person.locale, 'optional'],
      [t('Time zone'), person => person.timezone, 'optional'],
    ], items)) : state('person', t('No subscribers found'), t('Search by a whole id, email address or phone number.'))),
    next && h('a.button.more', { href: view.link('subscribers', { after: next }) }, t('Next page')),
  ];
  return [
    heading(t('Subscribers'), t('Who gets notifications, and what they have chosen.')),
    searchBox(t('Id, email or phone'), view.query.q, q => location.assign(view.link('subscribers', { q }))),
    loaded(view, () => findPeople(view, view.query), people),
  ];
}

function profile(person, blocks) {
  const blocked = ({ scope }) => (scope === 'marketing' ? badge('warn', t('Marketing blocked')) : badge('bad', t('Address blocked')));
  const address = (value, block) => value && h('span.row', value, block && h('span', { title: block.message }, blocked(block)));
  return card(t('Profile'), facts(
    [t('Email'), address(person.email, blocks.email)],
    [t('Phone'), address(person.phone, blocks.sms)],
    ...Object.entries(person.addresses ?? {}).map(([name, value]) => [channels[name], value]),
    [t('Language'), person.locale],
    [t('Time zone'), person.timezone],
    [t('Quiet hours'), person.quietHours && `${person.quietHours.start} – ${person.quietHours.end}`],
    [t('Devices'), person.devices?.length ? h('ul', person.devices.map(device =>
      h('li', [device.deviceType ?? device.platform, device.osVersion, device.app, device.appVersion].filter(Boolean).join(' · '),
        h('small.clip', `${device.platform} …${device.token.slice(-10)}`)))) : t('(none)')],
    [t('Attributes'), person.attributes && h('code', JSON.stringify(person.attributes))]));
}

function choices({ preferences = {}, consent = {} }) {
  const choice = ([name, wanted]) => badge(wanted ? 'good' : 'quiet',
    [channels[name], wanted ? t('on') : t('off'), wanted.provider && `(${wanted.provider})`].filter(Boolean).join(' '));
  const agreed = ({ marketing, night, at }) => h('span.row',
    marketing ? badge('good', night ? t('Agreed, at night too') : t('Agreed')) : badge('quiet', t('Declined')), at && h('small', time(at)));
  const listed = (pairs, none) => (pairs.length ? facts(...pairs) : h('p.muted', none));
  return card(t('Preferences'),
    listed(Object.entries(preferences).map(([type, byChannel]) => [type === '*' ? t('All types') : type, h('span.row.tight', Object.entries(byChannel).map(choice))]),
      t('Nothing is changed from the defaults.')),
    h('h2', t('Consent to marketing')),
    listed(Object.entries(consent).map(([name, given]) => [channels[name], agreed(given)]), t('None is on record.')));
}

async function loadPerson(view) {
  const person = await view.api.get(path`subscribers/${view.id}`).catch(unless(404));
  const blockOf = (name, address) => address && view.may('get suppressions') && view.api.get(path`suppressions/${name}/${address}`).catch(unless(404, 422));
  const [email, sms] = await Promise.all([blockOf('email', person?.email), blockOf('sms', person?.phone)]);
  return { person, blocks: { email, sms } };
}

function foresight(view, types) {
  const verdicts = { Send: ['good', t('Sent at once')], Hold: ['warn', t('Held')], LeaveOut: ['quiet', t('Left out')] };
  const why = one => [one.reason ? meaning(one) : one.provider, one.until && t('Until {time}', { time: minute(one.until) })].filter(Boolean).join(' ');
  const answer = h('div');
  const ask = type => replace(answer, loaded(view, () => view.api.get(path`subscribers/${view.id}/explain`, { type }), ({ deliveries }) =>
    facts(...deliveries.map(one => [channel(one.channel), h('span.row', badge(...verdicts[one.outcome]), h('span.muted', why(one)))]))));
  ask(types[0]);
  return h('section.card.foresight',
    h('.row.apart', h('h2', t('If this were sent now')), select(t('Type'), Object.fromEntries(types.map(name => [name, name])), types[0], ask)), answer);
}

function history(view) {
  const search = filter => view.api.get('messages', { subscriber: view.id, ...filter });
  return loaded(view, () => Promise.all([search({ phase: 'PENDING', limit: mostHeld }), search({ limit: recent })]), ([held, latest]) => {
    const others = latest.items.filter(({ phase }) => phase !== 'PENDING');
    return [
      held.items.length > 0 && card(t('Held, and why'), h('.folding', table([
        [t('Type'), one => [one.category ?? one.template, h('small', one.id)]],
        [t('Channel'), one => channel(one.channel)],
        [t('Why'), one => [reasonLabel(one.reason), h('small', meaning(one))]],
        [t('Until'), one => one.nextAttemptAt && time(one.nextAttemptAt), 'right'],
      ], held.items))),
      h('section.card',
        h('.row.apart', h('h2', t('Recent deliveries')), latest.next && h('a.onward', { href: view.link('deliveries', { q: view.id }) }, t('Show more'))),
        others.length ? deliveryTable(view, others) : state('send', t('Nothing has been sent yet'))),
    ];
  }, () => 10);
}

export const subscriberPage = view => [
  backTo(view.link('subscribers'), t('Subscribers')),
  heading(h('span.clip', view.id)),
  loaded(view, () => loadPerson(view), ({ person, blocks }) => [
    person ? h('.columns', profile(person, blocks), choices(person)) : card(null, state('person', reasonLabel('UnknownSubscriber'), meaning({ reason: 'UnknownSubscriber' }))),
    person && view.may('list notificationtypes') && loaded(view, () => view.api.get('types'), ({ items }) => items.length > 0 && foresight(view, items)),
    view.may('list history') && history(view),
  ]),
];
