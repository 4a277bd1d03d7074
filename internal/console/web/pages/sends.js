import { path } from '../api.js';
import { bar, legend } from '../charts.js';
import { h } from '../dom.js';
import { minute, number, percent, t } from '../language.js';
import { cancelButton, card, heading, loaded, standing, state } from '../widgets.js';
import { channels, isFinished } from '../words.js';
import { byPhase } from './providers.js';

function progress({ title, about, status, parts, done, cancel }) {
  const whole = parts.reduce((sum, { value }) => sum + value, 0);
  return h('li',
    h('.row.apart', h('.shrink', h('strong.clip', title), h('small', about.filter(Boolean).join(' · '))), h('.row', standing(status), h('b.share', percent(done)))),
    bar(parts.filter(({ tone }) => tone !== 'warn'), whole),
    h('.row.apart', legend(parts.filter(({ value }) => value > 0)), !isFinished(status) && cancel));
}

function phaseOf(send) {
  if (send.pending + send.sending + (send.notStored ?? 0) > 0) return send.sending + send.sent + send.failed > 0 ? 'SENDING' : 'PENDING';
  return send.sent > 0 || send.deleted > 0 ? 'SENT' : 'FAILED';
}

function sendProgress(view, send, reload) {
  const { notStored = 0, deleted = 0 } = send;
  const phase = phaseOf(send);
  return progress({
    title: send.parts || !view.may('list history') ? send.name : h('a', { href: view.link('deliveries', { q: send.name }) }, send.name),
    about: [channels[send.channel], send.template ?? send.category, t('Recipients: {count}', { count: number(send.total) }), minute(send.createdAt)],
    status: { phase, reason: phase === 'SENT' ? '' : send.reason },
    parts: [
      { tone: 'quiet', label: t('Moved to history'), value: deleted }, ...byPhase(send),
      { tone: 'warn', label: t('Still in the file'), value: notStored },
    ],
    done: (send.sent + send.failed + deleted) / send.total,
    cancel: send.parts ? h('small', h('code', `pabal cancel ${send.name}`))
      : view.may('patch messagebatches') && cancelButton(view, path`batches/${send.name}/cancel`, send.name, reload),
  });
}

function notificationProgress(view, one, reload) {
  const settled = one.sent + one.failed + one.leftOut;
  const decided = settled + one.sending + one.pending + one.held;
  // Those not yet decided on are taken to get as many deliveries each as the others.
  const ahead = one.handled ? Math.round((decided * Math.max(0, one.audience - one.handled)) / one.handled) : one.audience;
  return progress({
    title: one.name,
    about: [one.type, one.topic && `#${one.topic}`, t('Recipients: {count}', { count: number(one.audience) }), minute(one.createdAt)],
    status: one,
    parts: [
      { tone: 'quiet', label: t('Left out'), value: one.leftOut }, ...byPhase(one),
      { tone: 'warn', label: t('Held'), value: one.held }, { tone: 'warn', label: t('Still to come'), value: isFinished(one) ? 0 : ahead },
    ],
    done: isFinished(one) ? 1 : settled / (decided + ahead || 1),
    cancel: view.may('patch notifications') && cancelButton(view, path`notifications/${one.name}/cancel`, one.name, reload),
  });
}

function liveList(view, operation, title, show, empty) {
  const list = loaded(view, () => view.api.get(operation),
    ({ items }) => card(title, items.length ? h('ul.progress', items.map(item => show(view, item, list.reload))) : empty), () => 1.5);
  return list;
}

export const sendsPage = view => [
  heading(t('Bulk sends'), t('Progress as it happens, for as long as the cluster holds a send.')),
  view.may('list messagebatches') && liveList(view, 'sends', t('Files and batches'), sendProgress,
    state('send', t('No bulk sends'), t('Start one with pabal send --file.'))),
  view.may('list notifications') && liveList(view, 'notifications', t('Notifications'), notificationProgress,
    state('inapp', t('No notifications'), t('An event for subscribers or a topic appears here.'))),
];
