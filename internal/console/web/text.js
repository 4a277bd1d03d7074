// What a message says, roughly as its recipient sees it.
import { session } from './api.js';
import { h } from './dom.js';
import { number, t } from './language.js';
import { facts } from './widgets.js';

// framed has the server hand the HTML back into a frame in which nothing runs or loads.
function framed(html) {
  const name = `frame-${crypto.getRandomValues(new Uint32Array(1))}`;
  const form = h('form', { method: 'post', action: '/v1/session/frame', target: name, hidden: true },
    h('input', { type: 'hidden', name: 'session', value: session() }), h('input', { type: 'hidden', name: 'html', value: html }));
  requestAnimationFrame(() => form.isConnected && form.submit());
  return [h('iframe', { name, sandbox: true, title: t('The message’s HTML') }), form];
}

function smsSize({ segments, encoding, koreanBytes }) {
  const size = t('Segments: {segments} ({encoding})', { segments, encoding });
  return koreanBytes ? `${size} · ${t('{bytes} bytes in Korea', { bytes: number(koreanBytes) })}` : size;
}

export function messageText({ channel, content, sms }) {
  const shape = { email: 'letter', sms: 'bubble', chat: 'bubble', alimtalk: 'talk' }[channel] ?? 'banner';
  return [
    h('.stage', h(`.message.${shape}`,
      content.subject && h('strong', content.subject),
      content.html ? framed(content.html) : h('p', content.body),
      content.alimtalk?.buttons?.map(button => h('span.talk-button', button.name)))),
    content.html && h('small', t('Images and links from outside are switched off.')),
    sms && h('small', smsSize(sms)),
    (content.url || content.data || (content.html && content.body)) && facts(
      [t('Plain text'), content.html && content.body && h('span.lines', content.body)],
      [t('Link'), content.url && h('code', content.url)],
      [t('Data'), content.data && h('code', JSON.stringify(content.data))]),
  ];
}
