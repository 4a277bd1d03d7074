import { call } from '../api.js';
import { h, replace } from '../dom.js';
import { t } from '../language.js';
import { brand, settings } from '../settings.js';
import { notice } from '../widgets.js';

const causes = {
  spent: t('That link has been used, or has expired.'),
  ended: t('Your session has ended.'),
  refused: t('The sign-in was refused. The operator’s log says why.'),
};

export function signInPage(why) {
  const company = h('div');
  const rememberPage = () => sessionStorage.setItem('wanted', location.hash);
  call('/v1/session/ways').then(({ oidc }) => replace(company, oidc &&
    h('a.button.primary', { href: oidc, onclick: rememberPage }, t('Sign in with your company account'))), () => {});
  document.title = `${t('Sign in')} · Pabal`;
  return h('main.alone',
    h('section.card.sign-in',
      brand(),
      h('h1', t('Did that message go out?')),
      why && notice('warn', causes[why]),
      company,
      h('p.muted', t('With a kubeconfig, sign in from a terminal:')),
      h('pre', 'pabal console')),
    h('.row', settings()));
}
