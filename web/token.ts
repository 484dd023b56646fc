import { useEffect, useState } from 'preact/hooks';

// The token that this tab sends. The secret in a printed address goes to localStorage, where other tabs can use it. That
// is safe because it expires with its run of `briefed serve`. A token typed into the form is kept only for its tab.

const STORAGE_KEY = 'briefed-token';

export interface Credentials {
  token: string;
  /** Why the server refused the last token. */
  refusal?: string;
}

const listeners = new Set<() => void>();
let current: Credentials = { token: storedToken() };

function storedToken(): string {
  return sessionStorage.getItem(STORAGE_KEY) ?? localStorage.getItem(STORAGE_KEY) ?? '';
}

function update(refusal?: string): void {
  current = { token: storedToken(), refusal };
  for (const listener of listeners) listener();
}

export function currentToken(): string {
  return current.token;
}

/** Calls `listener` whenever the tab signs in or out. Returns a function that ends the subscription. */
export function onTokenChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useCredentials(): Credentials {
  const [credentials, setCredentials] = useState(current);
  useEffect(() => {
    setCredentials(current);
    return onTokenChange(() => setCredentials(current));
  }, []);
  return credentials;
}

/** Accepts a token, or any text that holds the address that `briefed serve` printed. */
export function signIn(typed: string): void {
  const text = typed.trim().replace(/^Bearer\s+/i, '');
  const secret = /#token=([\w-]+)/.exec(text.replace(/\s/g, ''))?.[1];
  // A header can hold only ASCII.
  const token = text.replace(/[^!-~]|["'`]/g, '');
  sessionStorage.removeItem(STORAGE_KEY);
  if (secret) localStorage.setItem(STORAGE_KEY, secret);
  else if (/^https?:\/\//i.test(token)) {
    update('That address has no secret. Copy all of it, including the part from #token= to the end.');
    return;
  } else if (token) sessionStorage.setItem(STORAGE_KEY, token);
  update(token ? undefined : 'That is neither a token nor an address.');
}

export function signOut(): void {
  sessionStorage.removeItem(STORAGE_KEY);
  localStorage.removeItem(STORAGE_KEY);
  update();
}

/** Forgets a token that the server refused. A newer token, which another tab may have stored since, stays. */
export function forgetRefusedToken(token: string, refusal: string): void {
  if (token !== current.token) return;
  for (const storage of [sessionStorage, localStorage])
    if (storage.getItem(STORAGE_KEY) === token) storage.removeItem(STORAGE_KEY);
  update(refusal);
}

function takeTokenFromUrl(): void {
  const { hash, pathname, search } = location;
  if (!/^#token=[\w-]+/.test(hash)) return;
  history.replaceState(history.state, '', pathname + search);
  signIn(hash);
}

/** Takes a token from the URL, now and when the URL changes, and follows other tabs that sign in or out. */
export function watchForTokens(): void {
  takeTokenFromUrl();
  addEventListener('hashchange', takeTokenFromUrl);
  addEventListener('storage', () => storedToken() !== current.token && update());
}
