import { path } from '../api.js';
import { h, icon, replace } from '../dom.js';
import { t } from '../language.js';
import { messageText } from '../text.js';
import { badge, card, facts, heading, loaded, notice, state, tabs } from '../widgets.js';
import { channels } from '../words.js';

const previewAfter = 250;

// What has been typed outlasts a change of channel or language.
const typed = new Map();

// sampleOf guesses a value for each variable that a template prints.
function sampleOf(spec) {
  const sample = Object.fromEntries((spec.variables ?? []).map(name => [name, `[${name}]`]));
  for (const [, name, member, filter] of JSON.stringify(spec.variants).matchAll(/\{\{-?\s*([a-zA-Z]\w*)(?:\.([a-zA-Z]\w*))?\s*(?:\|\s*(\w+))?/g)) {
    let value = `[${member ?? name}]`;
    if (/money|number|plus|minus|times|divided|round/.test(filter)) value = 12000;
    else if (/date/.test(filter)) value = new Date().toISOString();
    sample[name] = member ? { ...(typeof sample[name] === 'object' ? sample[name] : {}), [member]: value } : value;
  }
  return JSON.stringify(sample, null, 2);
}

function isObject(text) {
  try {
    return JSON.parse(text)?.constructor === Object;
  } catch {
    return false;
  }
}

function livePreview(view, name, variant, sample) {
  const key = `${view.namespace}/${name}`;
  const output = h('.stack.preview');
  const input = h('textarea', { rows: 7, spellcheck: 'false' }, typed.get(key) ?? sample);
  let timer;
  const render = async () => {
    const variables = input.value;
    if (!isObject(variables)) return replace(output, notice('warn', t('The variables must be a JSON object.')));
    // The text goes as it was typed, since a long number would lose digits here.
    const body = `{"channel": ${JSON.stringify(variant.channel)}, "locale": ${JSON.stringify(variant.locale)}, "variables": ${variables}}`;
    const shown = await view.api.post(path`templates/${name}/preview`, body).then(messageText,
      problem => notice('warn', h('strong', t('It cannot be rendered')), h('p', problem.message)));
    if (variables === input.value) replace(output, shown);
  };
  input.addEventListener('input', () => {
    typed.set(key, input.value);
    clearTimeout(timer);
    timer = setTimeout(render, previewAfter);
  });
  render();
  return [output, h('label.field', h('small', t('Variables to try')), input)];
}

function templateCard(view, name, spec) {
  const variants = spec.variants.map(variant => ({ ...variant, locale: variant.locale ?? spec.defaultLocale ?? '' }));
  const channel = variants.find(variant => variant.channel === view.query.channel)?.channel ?? variants[0].channel;
  const ofChannel = variants.filter(variant => variant.channel === channel);
  const variant = ofChannel.find(({ locale }) => locale === view.query.locale) ?? ofChannel[0];
  const linkTo = change => view.link(path`templates/${name}`, { channel, locale: variant.locale, ...change });
  const source = text => text && h('pre', text);
  return h('.stack',
    card(name,
      h('.row.apart',
        tabs(t('Channel'), [...new Set(variants.map(one => one.channel))].map(one => [one, channels[one]]), channel, one => linkTo({ channel: one })),
        variant.locale && tabs(t('Language'), ofChannel.map(({ locale }) => [locale, locale]), variant.locale, locale => linkTo({ locale }))),
      livePreview(view, name, variant, sampleOf(spec))),
    card(t('Source'), facts(
      [t('Subject'), source(variant.subject)], [t('Body'), source(variant.body)], ['HTML', source(variant.html)],
      [t('Link'), source(variant.url)], [t('Layout'), spec.layout], [t('Required variables'), spec.variables?.join(', ')])));
}

function browser(view, items) {
  const name = view.id || items[0].name;
  return h('.columns.listed',
    h('nav.card.choices', { 'aria-label': t('Templates') }, items.map(item =>
      h('a', { href: view.link(path`templates/${item.name}`), 'aria-current': item.name === name && 'true' },
        h('span.clip', item.name), item.problem ? badge('bad', t('Broken')) : h('span.row.muted', item.channels.map(icon))))),
    loaded(view, () => view.api.get(path`templates/${name}`), spec => templateCard(view, name, spec)));
}

export const templatesPage = view => [
  heading(t('Templates'), t('Try a template here, and nothing is sent. To change one, change its manifest.')),
  loaded(view, () => view.api.get('templates'), ({ items }) => (items.length ? browser(view, items)
    : card(null, state('page', t('No templates yet'), t('A MessageTemplate holds a text for each channel and language.'))))),
];
