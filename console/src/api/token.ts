// The access token, which lasts as long as the tab.

const KEY = "token";

/** A browser refuses to send a header with any other character. */
export const canBeToken = (text: string) => /^[\x21-\x7e]+$/.test(text);

export function storedToken(): string | undefined {
  const token = sessionStorage.getItem(KEY);
  return token && canBeToken(token) ? token : undefined;
}

export function storeToken(token: string | undefined) {
  if (token) sessionStorage.setItem(KEY, token);
  else sessionStorage.removeItem(KEY);
}
