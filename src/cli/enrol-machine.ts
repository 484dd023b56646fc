import { hostname } from 'node:os';
import { join } from 'node:path';
import { generateToken, isEnrolmentToken } from '../base/access-token.js';
import { type CollectorConfig, collectorConfigPath } from '../base/config/collector.js';
import { readTextFile, removePath, replaceFile } from '../base/disk.js';
import { BriefedError } from '../base/errors.js';
import { type HttpRequest, type HttpResponse, isRetryable, sendRequest, sendWithRetry } from '../base/http.js';
import { orUndefined } from '../base/or-undefined.js';
import { withWriteError } from '../install/settings-file.js';
import { describeFailure, responseJson } from '../server/sync/send.js';

const RETRY_MS = 5000;
/** A whole fleet may enrol at once, and then has to wait for the collector's rate limit. */
const RATE_LIMITED_RETRY_MS = 600_000;

interface EnrolmentRequest {
  /** The collector, with the enrolment token. */
  collector: CollectorConfig;
  /** The folder of `collector.json`. It must exist. */
  folder: string;
  /** The token that this machine already has for the collector. */
  savedToken?: string;
  /** The default is the host name. */
  name?: string;
}

function requestTo({ url, token, ca }: CollectorConfig, route: string, body?: object): HttpRequest {
  return {
    url: new URL(route, `${url}/`),
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    ca,
    timeoutMs: 30_000,
    maxResponseCharacters: 1 << 16,
  };
}

function pendingTokenPath(folder: string): string {
  return join(folder, 'enrolment.json');
}

/** The token is saved before it is sent, so that `init` run again after a lost response does not enrol twice. */
function pendingToken(folder: string, url: string): string {
  const path = pendingTokenPath(folder);
  const pending = orUndefined(() => JSON.parse(readTextFile(path) ?? ''));
  if (pending?.url === url && typeof pending.token === 'string') return pending.token;
  const token = generateToken();
  withWriteError(path, () => replaceFile(path, `${JSON.stringify({ url, token })}\n`, 0o600));
  return token;
}

/** Call this once `collector.json` has the machine's token. */
export function removePendingToken(folder: string): void {
  removePath(pendingTokenPath(folder), { force: true });
}

async function sendEnrolment(request: HttpRequest): Promise<HttpResponse> {
  const response = await sendWithRetry(request, Date.now() + RETRY_MS);
  if (response.status !== 429) return response;
  process.stderr.write('The collector is limiting the rate of enrolments. Waiting for up to 10 minutes.\n');
  return sendWithRetry(request, Date.now() + RATE_LIMITED_RETRY_MS);
}

function enrolmentError(response: HttpResponse, folder: string): BriefedError {
  const newToken = 'Make a new one on the collector, with briefed token create NAME --role enrol.';
  const remedies: Record<number, string> = {
    400: 'Name this machine with --machine NAME.',
    401: `The enrolment token has expired, was revoked, or belongs to another collector. ${newToken}`,
    403: newToken,
    404: "Check the collector's address, and that the collector has been upgraded.",
    409: `To enrol this machine under a new name, delete ${collectorConfigPath(folder)} and run this again.`,
  };
  const cause = response.status === 401 ? 'the collector answered 401' : describeFailure(response);
  const remedy = remedies[response.status] ?? 'It is safe to run this again.';
  return new BriefedError('refused', `This machine was not enrolled, and nothing was installed: ${cause}. ${remedy}`);
}

/** Exchanges an enrolment token for this machine's own token, and returns that with a note for the user. */
export async function enrolThisMachine(request: EnrolmentRequest): Promise<{ token: string; note: string }> {
  const { collector, folder, savedToken, name = hostname().replace(/\.local$/i, '') } = request;
  const ownToken = savedToken && !isEnrolmentToken(savedToken) ? savedToken : undefined;
  // Device management may run the same command again after the enrolment token has expired, or while offline.
  if (ownToken) {
    const response = await sendRequest(requestTo({ ...collector, token: ownToken }, 'v1/key'));
    const kept = 'This machine keeps the token that it already has';
    if (response.status === 200) return { token: ownToken, note: `${kept}.` };
    if (response.isUntrusted || isRetryable(response))
      return { token: ownToken, note: `${kept}, which could not be tested: ${describeFailure(response)}.` };
  }
  // The collector refuses a token that it revoked, and registers again one that it lost in a restore.
  const token = ownToken ?? pendingToken(folder, collector.url);
  const response = await sendEnrolment(requestTo(collector, 'v1/enrol', { name, token }));
  const given = responseJson(response).name;
  if (response.status === 409 && !ownToken) removePendingToken(folder);
  if (response.status !== 200 || typeof given !== 'string') throw enrolmentError(response, folder);
  const reason = /~\d+$/.test(given) ? ', because another token has or had its name' : '';
  return { token, note: `This machine is enrolled as ${given}${reason}. The enrolment token was not saved.` };
}
