// Signs in, and shows the page that the address names: #/<namespace>/<section>/<id>?<query>.
import { apiOf, call, path, redeem, withQuery } from './api.js';
import { h, replace } from './dom.js';
import { language, t } from './language.js';
import { signInPage } from './pages/signin.js';
import { applyTheme } from './settings.js';
import { sections, shell } from './shell.js';
import { failure, loaded, state } from './widgets.js';

let caller;
let leaving = new AbortController();
const rightsByNamespace = new Map();

function readAddress() {
  const [parts, query] = location.hash.slice(2).split('?');
  try {
    const [namespace, section, id] = parts.split('/').map(decodeURIComponent);
    return { namespace, section, id, query: Object.fromEntries(new URLSearchParams(query)) };
  } catch {
    return { query: {} };
  }
}

async function rightsIn(view) {
  if (!rightsByNamespace.has(view.namespace)) rightsByNamespace.set(view.namespace, (await view.api.get('rights')).rights);
  return rightsByNamespace.get(view.namespace);
}

function usualNamespace(...wished) {
  return [...wished, localStorage.getItem('namespace')].find(name => caller.namespaces.includes(name)) ?? caller.namespaces[0];
}

function route() {
  if (/^#(ticket=|refused)/.test(location.hash)) return start();
  if (!caller) return;
  leaving.abort();
  leaving = new AbortController();
  const { namespace: named, ...address } = readAddress();
  const namespace = named || usualNamespace();
  const view = {
    ...address, namespace, signal: leaving.signal, api: apiOf(namespace, leaving.signal),
    link: (page, query) => withQuery(path`#/${namespace}/` + page, query),
  };
  const { frame, content, showRights } = shell(caller, view);
  const wasUsed = document.activeElement !== document.body;
  replace(document.body, frame);
  if (!namespace) {
    return content.append(state('lock', t('You have no rights yet'),
      t('Ask an administrator to bind {name} to the role pabal-support in your team’s namespace.', caller)));
  }
  localStorage.setItem('namespace', namespace);
  content.append(loaded(view, () => rightsIn(view), rights => {
    view.may = right => rights.includes(right);
    const offered = Object.keys(sections).filter(name => sections[name].needs.some(view.may));
    view.section = Object.hasOwn(sections, view.section) ? view.section : offered[0] ?? 'deliveries';
    showRights(offered);
    const section = sections[view.section];
    document.title = [view.id, section.title, 'Pabal'].filter(Boolean).join(' · ');
    // A keyboard or a screen reader goes on from the top of the new page.
    queueMicrotask(() => {
      const box = content.querySelector('[autofocus]');
      (box ?? (wasUsed ? content.querySelector('h1') : null))?.focus();
      box?.select();
    });
    return (view.id && section.item ? section.item : section.page)(view);
  }));
  scrollTo(0, 0);
}

function showSignIn(why) {
  caller = undefined;
  leaving.abort();
  rightsByNamespace.clear();
  replace(document.body, signInPage(why));
}

async function start() {
  const given = new URLSearchParams(location.hash.startsWith('#/') ? '' : location.hash.slice(1));
  let why = given.has('refused') ? 'refused' : undefined;
  if (given.size) history.replaceState(null, '', location.pathname);
  try {
    if (given.has('ticket')) {
      await redeem(given.get('ticket')).catch(problem => {
        if (problem.status !== 401) throw problem;
        why = 'spent';
      });
    }
    caller = await call('/v1/caller');
  } catch (problem) {
    if (problem.status === 401) return showSignIn(why);
    replace(document.body, h('main.alone', h('section.card', failure(problem))));
    return setTimeout(start, 3000);
  }
  rightsByNamespace.clear();
  const wanted = given.has('namespace') ? path`#/${usualNamespace(given.get('namespace')) ?? given.get('namespace')}/` : sessionStorage.getItem('wanted');
  sessionStorage.removeItem('wanted');
  if (wanted && !location.hash) history.replaceState(null, '', wanted);
  route();
}

document.documentElement.lang = language;
applyTheme();
addEventListener('hashchange', route);
addEventListener('signedout', () => caller && showSignIn('ended'));
addEventListener('keydown', event => {
  if (event.key !== '/' || event.target.matches('input, textarea, select') || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const box = document.querySelector('input[type=search]');
  if (box) box.focus();
  else document.querySelector('nav a[href$="/deliveries"]')?.click();
});
start();
