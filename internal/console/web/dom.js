// The page is built from nodes, never from markup, so what users wrote stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...nodes(children));
  return element;
}

// nodes leaves out what `condition && node` gives when the condition fails.
const nodes = children => children.flat(Infinity).filter(Boolean);

const isAttributes = value => value?.constructor === Object;

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split('.');
  const element = create(tag || 'div');
  element.classList.add(...classes.filter(Boolean));
  return fill(element, isAttributes(rest[0]) ? rest.shift() : {}, rest);
}

// h('a.button', {href}, 'text') makes an element. The attributes may be left out.
export const h = (selector, ...rest) => build(tag => document.createElement(tag), selector, rest);
export const svg = (selector, ...rest) => build(tag => document.createElementNS('http://www.w3.org/2000/svg', tag), selector, rest);

// replace gives the focus back to the element's successor, so that a refresh does not lose a keyboard's place.
export function replace(parent, ...children) {
  const identify = element => element.getAttribute('href') ?? element.getAttribute('aria-label') ?? element.textContent;
  const focused = parent !== document.activeElement && parent.contains(document.activeElement) ? identify(document.activeElement) : null;
  parent.replaceChildren(...nodes(children));
  if (focused !== null) [...parent.querySelectorAll('a, button, select, [tabindex]')].find(element => identify(element) === focused)?.focus();
}

const ring = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z';
const bubble = 'M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-4 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z';
const outlines = {
  overview: 'M5 20v-8M12 20V4M19 20V9',
  search: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5',
  person: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21a8 6 0 0 1 16 0',
  send: 'M21 3 3 10l8 3 3 8zM21 3 11 13',
  plug: 'M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4',
  page: 'M6 3h8l5 5v13H6zM14 3v5h5M10 13h5M10 17h5',
  check: 'm5 13 4 4L19 7',
  cross: 'M6 6l12 12M18 6 6 18',
  clock: ring + 'M12 7v5l3 2',
  skip: ring + 'M6 6l12 12',
  warning: 'M12 4 2 20h20zM12 10v4M12 17v.1',
  lock: 'M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4',
  database: 'M4 6a8 3 0 0 1 16 0 8 3 0 0 1-16 0v12a8 3 0 0 0 16 0V6M4 12a8 3 0 0 0 16 0',
  retry: 'M20 12a8 8 0 1 1-3-6.2L20 8M20 3v5h-5',
  turn: 'M5 4v7a4 4 0 0 0 4 4h10M15 11l4 4-4 4',
  plus: 'M12 5v14M5 12h14',
  eye: 'M2 12c5-9 15-9 20 0-5 9-15 9-20 0zM12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4z',
  back: 'm15 5-7 7 7 7',
  theme: 'M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z',
  leave: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H9',
  email: 'M3 5h18v14H3zM3 7l9 7 9-7',
  sms: bubble + 'M8 9h8M8 13h5',
  alimtalk: 'M12 4c5 0 9 3 9 7s-4 7-9 7h-1l-4 3v-4c-2-1-4-3-4-6 0-4 4-7 9-7z',
  push: 'M7 3h10v18H7zM11 18h2',
  webpush: 'M3 5h18v14H3zM3 9h18',
  inapp: 'M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4',
  chat: 'M10 4 8 20M16 4l-2 16M5 9h15M4 15h15',
  webhook: 'm8 7-5 5 5 5M16 7l5 5-5 5',
};

export const icon = name => svg('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: outlines[name] ?? ring }));
