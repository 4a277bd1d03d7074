import korean from './korean.js';

export const language = localStorage.getItem('language') ?? (navigator.language.startsWith('ko') ? 'ko' : 'en');
const locale = navigator.language.startsWith(language) ? navigator.language : language;

// t translates an English text, and fills its {places} from values.
export function t(text, values = {}) {
  return ((language === 'ko' && korean[text]) || text).replace(/\{(\w+)\}/g, (place, name) => values[name] ?? place);
}

export const number = new Intl.NumberFormat(locale).format;
export const compact = new Intl.NumberFormat(locale, { notation: 'compact', maximumFractionDigits: 1 }).format;

const percentages = new Intl.NumberFormat(locale, { style: 'percent', maximumFractionDigits: 1 });

// percent never rounds a rare failure away.
export function percent(rate) {
  if (rate === null || Number.isNaN(rate)) return '–';
  if (rate > 0 && rate < 0.001) return `<${percentages.format(0.001)}`;
  return percentages.format(rate < 1 ? Math.min(rate, 0.999) : rate);
}

// timeFormat adds the year to a moment of another year.
function timeFormat(options) {
  const { format } = new Intl.DateTimeFormat(locale, { hourCycle: 'h23', ...options });
  const { format: withYear } = new Intl.DateTimeFormat(locale, { hourCycle: 'h23', ...options, ...(options.hour && options.day && { year: 'numeric' }) });
  return time => (new Date(time).getFullYear() === new Date().getFullYear() ? format : withYear)(new Date(time));
}

const date = { month: 'short', day: 'numeric' };
const clock = { hour: '2-digit', minute: '2-digit' };
export const day = timeFormat(date);
export const hour = timeFormat(clock);
export const minute = timeFormat({ ...date, ...clock });
export const second = timeFormat({ ...date, ...clock, second: '2-digit' });
export const inFull = timeFormat({ dateStyle: 'medium', timeStyle: 'long' });
