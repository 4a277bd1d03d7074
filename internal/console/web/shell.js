// What is around every page: the sections, the namespace, and the user's own settings.
import { endSession, path } from './api.js';
import { h, icon, replace } from './dom.js';
import { t } from './language.js';
import { deliveryPage } from './pages/delivery.js';
import { overviewPage } from './pages/overview.js';
import { providersPage } from './pages/providers.js';
import { searchPage } from './pages/search.js';
import { sendsPage } from './pages/sends.js';
import { subscriberPage, subscribersPage } from './pages/subscribers.js';
import { templatesPage } from './pages/templates.js';
import { brand, settings } from './settings.js';
import { confirm, select } from './widgets.js';

// A section is offered to whoever has any of the rights that it needs.
export const sections = {
  overview: { title: t('Overview'), picture: 'overview', needs: ['get stats'], page: overviewPage },
  deliveries: { title: t('Deliveries'), picture: 'search', needs: ['list history', 'get messages'], page: searchPage, item: deliveryPage },
  subscribers: { title: t('Subscribers'), picture: 'person', needs: ['list subscribers', 'get subscribers'], page: subscribersPage, item: subscriberPage },
  sends: { title: t('Bulk sends'), picture: 'send', needs: ['list messagebatches', 'list notifications'], page: sendsPage },
  providers: { title: t('Providers'), picture: 'plug', needs: ['list channelproviders'], page: providersPage },
  templates: { title: t('Templates'), picture: 'page', needs: ['list messagetemplates'], page: templatesPage },
};

const signOut = () => confirm({
  title: t('Sign out?'), verb: t('Sign out'),
  body: h('p', t('This signs you out in every browser.')),
  action: () => endSession().then(() => location.assign(location.pathname)),
});

export function shell(caller, view) {
  const menu = h('nav.menu', { 'aria-label': t('Sections') });
  const content = h('main', { tabindex: -1 });
  const namespaces = Object.fromEntries([...caller.namespaces, view.namespace].map(name => [name, name]));
  const frame = h('.shell',
    h('button.skip', { onclick: () => content.focus() }, t('Skip to the content')),
    h('aside',
      brand(),
      view.namespace && h('label.namespace', h('small', t('Namespace')),
        select(t('Namespace'), namespaces, view.namespace, name => location.assign(path`#/${name}/${view.section ?? ''}`))),
      menu,
      h('footer',
        h('span.who.clip', { title: caller.name }, caller.name.replace(/^system:serviceaccount:[^:]+:/, '')),
        h('.row', settings(), h('button.plain', { onclick: signOut, 'aria-label': t('Sign out'), title: t('Sign out') }, icon('leave'))))),
    content);
  const showRights = offered => replace(menu, offered.map(name =>
    h('a', { href: view.link(name), 'aria-current': name === view.section && 'page' }, icon(sections[name].picture), sections[name].title)));
  return { frame, content, showRights };
}
