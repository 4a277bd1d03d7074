// The language and the theme follow the browser's until the user chooses.
import { h, icon } from './dom.js';
import { language, t } from './language.js';

export const brand = () => h('.brand', h('img', { src: 'logo.svg', alt: '', width: 28, height: 28 }), h('span', 'Pabal'));

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem('theme') ?? '';
}

function switchTheme() {
  const usual = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if ((localStorage.getItem('theme') ?? usual) === usual) localStorage.setItem('theme', usual === 'dark' ? 'light' : 'dark');
  else localStorage.removeItem('theme');
  applyTheme();
}

export function settings() {
  const [other, name] = language === 'ko' ? ['en', 'English'] : ['ko', '한국어'];
  const switchLanguage = () => {
    localStorage.setItem('language', other);
    location.reload();
  };
  const theme = t('Light or dark');
  return [
    h('button.plain.language', { lang: other, onclick: switchLanguage }, name),
    h('button.plain.theme', { onclick: switchTheme, 'aria-label': theme, title: theme }, icon('theme')),
  ];
}
