import { bar, legend } from '../charts.js';
import { h } from '../dom.js';
import { minute, number, t } from '../language.js';
import { badge, card, channel, heading, loaded, state } from '../widgets.js';
import { phases } from '../words.js';

const conditions = {
  Ready: ['good', t('Healthy')],
  Suspended: ['quiet', t('Paused')],
  CircuitOpen: ['bad', t('Down')],
  SecretNotFound: ['bad', t('No credentials')],
  InvalidSettings: ['bad', t('Bad settings')],
};

export const health = ({ reason, ready }) => badge(...(conditions[reason] ?? (reason ? [ready ? 'good' : 'bad', reason] : ['quiet', t('Starting')])));

export const noProviders = () => state('plug', t('No providers yet'), t('Messages wait until a ChannelProvider carries their channel.'));

// byPhase turns counts into the parts of a bar or a legend.
export const byPhase = counts => [
  { tone: 'good', label: phases.SENT, value: counts.sent }, { tone: 'bad', label: phases.FAILED, value: counts.failed },
  { tone: 'busy', label: phases.SENDING, value: counts.sending }, { tone: 'warn', label: phases.PENDING, value: counts.pending },
];

function providerCard(provider) {
  const parts = provider.counts && byPhase(provider.counts);
  return h('section.card.provider',
    h('.row.apart', h('h2.clip', provider.name), health(provider)),
    h('p.muted', [
      provider.vendor, t('order {order}', provider),
      provider.perSecond && t('{rate} a second', { rate: number(provider.perSecond) }), provider.shared && t('shared'),
    ].filter(Boolean).join(' · ')),
    h('.row', provider.channels.map(channel)),
    !provider.ready && provider.message && h('blockquote', provider.message, h('small', t('Since {time}', { time: minute(provider.since) }))),
    parts && h('footer', bar(parts, parts.reduce((sum, { value }) => sum + value, 0)), legend(parts)));
}

export const providersPage = view => [
  heading(t('Providers'), t('A lower order is tried first. Counts cover the messages that the cluster still holds.')),
  loaded(view, () => view.api.get('providers'), ({ items }) => (items.length ? h('.tiles', items.map(providerCard)) : card(null, noProviders())), () => 5),
];
