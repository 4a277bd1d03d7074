const texts = {
  en: {
    title: "Notifications",
    bell: (unread) => (unread ? `Notifications, ${unread} unread` : "Notifications"),
    arrived: (what) => `New notification: ${what}`,
    unread: "Unread",
    markRead: "Mark as read",
    markAll: "Mark all as read",
    close: "Close",
    older: "Show older",
    retry: "Try again",
    now: "just now",
    loading: "Loading…",
    empty: "No notifications yet",
    emptyHint: "New ones will appear here.",
    error: "Notifications could not be loaded",
    errorHint: "They will appear once the connection is back.",
    offline: "You are offline",
    reconnecting: "Reconnecting…",
    unauthorized: "Your session has ended",
    unauthorizedHint: "Reload the page to see new notifications.",
    failed: "That did not work. Please try again.",
  },
  ko: {
    title: "알림",
    bell: (unread) => (unread ? `알림, 읽지 않은 알림 ${unread}개` : "알림"),
    arrived: (what) => `새 알림: ${what}`,
    unread: "읽지 않음",
    markRead: "읽음으로 표시",
    markAll: "모두 읽음",
    close: "닫기",
    older: "이전 알림 보기",
    retry: "다시 시도",
    now: "방금 전",
    loading: "불러오는 중…",
    empty: "아직 알림이 없습니다",
    emptyHint: "새 알림이 오면 여기에 표시됩니다.",
    error: "알림을 불러오지 못했습니다",
    errorHint: "다시 연결되면 자동으로 표시됩니다.",
    offline: "오프라인 상태입니다",
    reconnecting: "다시 연결하는 중…",
    unauthorized: "세션이 만료되었습니다",
    unauthorizedHint: "새 알림을 보려면 페이지를 새로고침하세요.",
    failed: "처리하지 못했습니다. 다시 시도해 주세요.",
  },
};

// Making a formatter is slow, and every row needs one.
const formats = Object.fromEntries(Object.keys(texts).map((language) => [language, {
  relative: new Intl.RelativeTimeFormat(language),
  date: new Intl.DateTimeFormat(language, { dateStyle: "medium" }),
  full: new Intl.DateTimeFormat(language, { dateStyle: "long", timeStyle: "short" }),
}]));

// ago says how long ago a date was. After a week it gives the date itself.
function ago(date, language) {
  const minutes = (Date.now() - date) / 60_000;
  if (minutes >= 7 * 1440) return formats[language].date.format(date);
  const [unit, length] = [["day", 1440], ["hour", 60], ["minute", 1]].find(([, length]) => minutes >= length) ?? [];
  return unit ? formats[language].relative.format(-Math.floor(minutes / length), unit) : texts[language].now;
}
