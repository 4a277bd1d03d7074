import { path } from '../api.js';
import { h, icon } from '../dom.js';
import { minute, second, t } from '../language.js';
import { messageText } from '../text.js';
import { backTo, cancelButton, card, channel, confirm, facts, heading, loaded, notice, standingOf, state, time } from '../widgets.js';
import { channels, isFinished, meaning, outcomes, priorities, reasonLabel } from '../words.js';

const mayHaveArrived = t('It may have arrived already. The person could get it twice.');
const deadAddress = t('The address was found dead, and vendors hold repeats against you.');
const warnings = {
  OutcomeUnknown: mayHaveArrived, NoReport: mayHaveArrived, BadAddress: deadAddress, Bounced: deadAddress,
  Cancelled: t('Somebody cancelled it on purpose.'),
};

const obstacles = {
  Retried: t('It has been sent again already.'),
  Sensitive: t('It cannot be sent again: its text was sensitive, and is not kept.'),
  NoText: t('Nothing was written for this person, so there is nothing to send again.'),
  Invalid: t('It cannot be sent again as it is.'),
  Duplicate: t('To send it again, go to the message that owns its key.'),
  Expired: t('It cannot be sent again: its sender wanted it dropped by now.'),
};

const withheld = {
  Sensitive: t('Its text is sensitive, and is never shown.'),
  NoRight: t('It takes the right to read its template.'),
  Gone: t('Its text is not kept.'),
};

function retryButton(view, delivery, include = []) {
  const ask = () => confirm({
    title: t('Send it again?'), verb: include.length ? t('Send anyway') : t('Send again'),
    body: [
      h('p', t('A copy is sent as a new message, beginning with its first channel. This one stays as it is.')),
      include.map(reason => notice('warn', warnings[reason])),
    ],
    action: async () => {
      const { id } = await view.api.post(path`messages/${delivery.id}/retry`, JSON.stringify({ include }));
      location.assign(view.link(path`deliveries/${id}`));
    },
  });
  return h('button.primary.retry', { onclick: ask }, icon('retry'), t('Send again'));
}

function actions(view, delivery, plan, reload) {
  if (!isFinished(delivery)) {
    return (view.may('patch messages') || view.may('patch messagebatches')) && cancelButton(view, path`messages/${delivery.id}/cancel`, delivery.id, reload);
  }
  if (plan?.retriedAs) return h('a.button.retried', { href: view.link(path`deliveries/${plan.retriedAs}`) }, icon('retry'), t('See the retry'));
  return plan && !plan.obstacle && view.may('create messages') && retryButton(view, delivery, plan.include);
}

function verdict(delivery, plan, buttons) {
  const { tone, picture, label } = standingOf(delivery);
  return h(`section.card.verdict.${tone}`, { 'aria-live': 'polite' },
    h('span.disc', icon(picture)),
    h('div',
      h('h2', delivery.reason ? `${label} · ${reasonLabel(delivery.reason)}` : label),
      h('p', meaning(delivery)),
      delivery.phase !== 'SENT' && delivery.reason && h('blockquote', { lang: 'en' }, delivery.message),
      delivery.possibleDuplicate && h('p.muted', t('It was repeated after an attempt without an answer, so it may arrive twice.')),
      obstacles[plan?.obstacle] && h('p.muted', obstacles[plan.obstacle])),
    buttons);
}

function attemptEvents(attempt, before) {
  const [tone, label] = outcomes[attempt.outcome] ?? ['busy', t('Calling {provider}')];
  const code = attempt.code && t('vendor’s code {code}', attempt);
  const fellBack = (attempt.fallback ?? 0) > (before?.fallback ?? 0);
  return [
    fellBack && { tone: 'quiet', picture: 'turn', label: t('Fell back to {channel}', { channel: channels[attempt.channel] }) },
    !fellBack && before && before.provider !== attempt.provider && { tone: 'quiet', picture: 'turn', label: t('Failed over to {provider}', attempt) },
    {
      tone, at: attempt.time, picture: { good: 'check', bad: 'cross', warn: 'warning' }[tone] ?? 'send', label: label.replace('{provider}', attempt.provider),
      note: [channels[attempt.channel], code, attempt.providerMessageID].filter(Boolean).join(' · '),
    },
  ];
}

function timeline(delivery) {
  const attempts = delivery.attempts ?? [];
  const { tone, picture } = standingOf(delivery);
  const afterwards = [
    [delivery.phase === 'FAILED' && delivery.finishedAt, tone, picture, reasonLabel(delivery.reason)],
    [delivery.deliveredAt, 'good', 'check', t('Delivered')],
    [delivery.receivedAt, 'good', 'push', t('Received by the app')],
    [delivery.openedAt, 'good', 'eye', t('Opened')],
    [delivery.clickedAt, 'good', 'eye', t('Clicked')],
    [delivery.optedOutAt, 'quiet', 'skip', t('Opted out')],
    [delivery.complainedAt, 'bad', 'warning', t('Marked as spam')],
    [delivery.nextAttemptAt, 'warn', 'clock', t('Next attempt')],
  ].filter(([at]) => at).map(([at, tone, picture, label]) => ({ at, tone, picture, label }));
  const events = [
    { at: delivery.createdAt, tone: 'quiet', picture: 'plus', label: t('Handed to Pabal') },
    ...attempts.flatMap((attempt, n) => attemptEvents(attempt, attempts[n - 1])).filter(Boolean),
    ...afterwards,
  ];
  return h('ol.timeline', events.map(event =>
    h(`li.${event.tone}`, h('span.disc', icon(event.picture)), h('div', h('strong', event.label), event.note && h('small', event.note)), event.at && time(event.at, second))));
}

function details(view, delivery) {
  const linked = (name, page, query) => name && h('a', { href: view.link(page, query) }, name);
  return facts(
    [t('Id'), h('code', delivery.id)],
    [t('Channel'), channel(delivery.channel)],
    [t('Subscriber'), linked(delivery.subscriber, path`subscribers/${delivery.subscriber}`)],
    [t('Type'), linked(delivery.category, 'deliveries', { category: delivery.category })],
    [t('Template'), linked(delivery.template, path`templates/${delivery.template}`, { channel: delivery.channel })],
    [t('Priority'), priorities[delivery.priority]],
    [t('Provider'), delivery.provider],
    [t('Vendor’s id'), delivery.providerMessageID && h('code', delivery.providerMessageID)],
    [t('Idempotency key'), delivery.idempotencyKey && h('code', delivery.idempotencyKey)],
    [t('Device'), [delivery.deviceType, delivery.osVersion, delivery.appVersion].filter(Boolean).join(' · ')]);
}

function text(view) {
  return loaded(view, () => view.api.get(path`messages/${view.id}/text`), shown => card(t('Message'),
    shown.content ? messageText(shown) : state('lock', t('No text to show'), withheld[shown.withheld] ?? shown.problem),
    shown.content && shown.template && h('small', t('Shown with the template as it is now.'))));
}

export function deliveryPage(view) {
  const load = async () => {
    const delivery = await view.api.get(path`messages/${view.id}`);
    // The page is of use without the plan, which takes more rights and more of the database.
    const plan = delivery.phase === 'FAILED' ? await view.api.get(path`messages/${view.id}/retry`).catch(() => null) : null;
    return { delivery, plan };
  };
  const page = loaded(view, load, ({ delivery, plan }) => [
    heading(h('span.clip', delivery.to || delivery.subscriber || delivery.id), `${channels[delivery.channel]} · ${minute(delivery.createdAt)}`),
    verdict(delivery, plan, actions(view, delivery, plan, page.reload)),
    h('.columns', h('.stack', card(t('Timeline'), timeline(delivery)), card(t('Details'), details(view, delivery))), h('.stack', text(view))),
  ], ({ delivery }) => (isFinished(delivery) ? 15 : 1.5));
  return [backTo(view.link('deliveries'), t('Deliveries')), page];
}
