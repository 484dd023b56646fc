import { currentToken, forgetRefusedToken } from './token.js';

const INVALID_TOKEN_MESSAGE =
  'That token is not valid. It may be mistyped, revoked, or from an earlier run of briefed serve.';

export class ApiError extends Error {
  constructor(
    /** 0 if there was no usable response. */
    readonly status: number,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }

  /** Whether the server failed, as opposed to giving an answer such as "no such session". */
  get isOutage(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** The server has not counted all of its sessions yet, so its answer must not be shown. */
export class IncompleteAnswer extends ApiError {
  constructor() {
    super(200, 'The server is still reading sessions.');
  }
}

async function readResponse<T>(response: Response, token: string): Promise<T> {
  const { ok, status, headers } = response;
  const text = await response.text();
  // A proxy answers with a page of its own when the server behind it is down, or when its own sign-in has expired.
  if (!headers.get('content-type')?.includes('json'))
    throw new ApiError(0, `The server does not answer. A proxy answered ${status} in its place.`);
  const body = JSON.parse(text);
  if (ok && headers.has('briefed-incomplete')) throw new IncompleteAnswer();
  if (ok) return body;
  const message = status === 401 ? INVALID_TOKEN_MESSAGE : String(body?.error ?? `The server answered ${status}.`);
  if (status === 401 || status === 403) forgetRefusedToken(token, message);
  throw new ApiError(status, message, Number(headers.get('retry-after')) * 1000 || 0);
}

/** Sends one GET with this tab's token. Every failure is an `ApiError`. */
export async function fetchJson<T>(href: string, signal: AbortSignal, timeoutMs: number): Promise<T> {
  const token = currentToken();
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  try {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(href, { headers, signal: AbortSignal.any([signal, timeout.signal]) });
    return await readResponse(response, token);
  } catch (error) {
    if (error instanceof ApiError) throw error;
    if (timeout.signal.aborted)
      throw new ApiError(0, `The server did not answer within ${timeoutMs / 1000} seconds. It is busy or frozen.`);
    throw new ApiError(0, 'The server does not answer. Is briefed serve still running?');
  } finally {
    clearTimeout(timer);
  }
}
