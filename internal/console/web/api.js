// Problem is the API's refusal. Its status is 0 if there was no answer.
export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

// The session is in the origin's storage, which no other port of the host can read, and goes only where the page sends it.
const sessionKey = 'pabal-session';
export const session = () => localStorage.getItem(sessionKey) ?? '';

export async function redeem(ticket) {
  const opened = await call('/v1/session', { method: 'POST', body: new URLSearchParams({ ticket }) });
  localStorage.setItem(sessionKey, opened.session);
}

export async function endSession() {
  await call('/v1/session', { method: 'DELETE' });
  localStorage.removeItem(sessionKey);
}

export async function call(path, options = {}) {
  let response;
  try {
    response = await fetch(path, { ...options, headers: { ...options.headers, Authorization: `Session ${session()}` } });
  } catch (error) {
    throw options.signal?.aborted ? error : new Problem(0, '');
  }
  const isJSON = response.headers.get('Content-Type')?.includes('json');
  const body = isJSON ? await response.json() : {};
  if (!response.ok) throw new Problem(response.status, body.detail ?? response.statusText);
  return body;
}

// withQuery leaves out what is empty, which the API would refuse.
export function withQuery(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `${path}?${query}` : path;
}

// path`messages/${id}` escapes what is put in.
export const path = (texts, ...values) => String.raw(texts, ...values.map(encodeURIComponent));

// apiOf calls the operations of one namespace, until signal says that the page has been left.
export function apiOf(namespace, signal) {
  const below = path`/v1/namespaces/${namespace}/`;
  const signalSignOut = error => {
    if (error.status === 401) dispatchEvent(new Event('signedout'));
    throw error;
  };
  return {
    get: (operation, query) => call(withQuery(below + operation, query), { signal }).catch(signalSignOut),
    post: (operation, body) => call(below + operation, { method: 'POST', body, headers: { 'Content-Type': 'application/json' } }).catch(signalSignOut),
  };
}
