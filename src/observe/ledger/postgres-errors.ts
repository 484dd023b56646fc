import { BriefedError, causeOf, invalidArgument } from '../../base/errors.js';
import { DamagedLedgerError } from './store.js';

const URL_ADVICE =
  'Write it as postgres://USER:PASSWORD@HOST:5432/NAME, and percent-encode any @ : / ? # % in the password.';

/** Advice by SQLSTATE prefix, where the first match applies. Any other error is a bug in briefed. */
const REMEDIES: [RegExp, string][] = [
  [/^28000/, 'Check the user, and that pg_hba.conf allows it with this sslmode.'],
  [/^28/, 'Check the user and the password.'],
  [/^TLS/, 'Check sslmode, sslrootcert, sslcert and sslkey in its URL.'],
  [/^3D/, 'Create it, or correct its name.'],
  [/^(?:42501|3F)/, 'Give its user a schema in which it may create and change tables.'],
  [/^25006/, 'Connect to the primary server, as a user who may write.'],
  [/^53100/, 'Free some space on its disk and try again.'],
  [/^55P03/, 'Another process keeps the ledger locked. Try again when it has ended.'],
  [/^(?:08|25P03|40|53|57|58)/, 'Check that the server is running and can be reached, and try again.'],
];

/**
 * Returns a name for the database that omits the user and the password. An unescaped character can make a password
 * parse as another part of the URL, so an ambiguous URL is refused without being shown.
 */
export function databaseName(url: string): string {
  try {
    // A socket's URL has a user and no host, which `URL` refuses.
    const { protocol, host, pathname, search, hash, username, password, searchParams } = new URL(
      url.replace(/^([^/]*\/\/[^/]*@)\//, '$1localhost/'),
    );
    decodeURIComponent(username + password + pathname); // Throws on a stray percent sign.
    const isUnambiguous = !hash && !`${pathname}${search.replace(/[?&](?:user|password)=[^&]*/g, '')}`.includes('@');
    if (isUnambiguous && /^postgres(?:ql)?:\/\//i.test(url))
      return `${protocol}//${searchParams.get('host') ?? host}${pathname}`;
  } catch {
    // The error is thrown below, since the parser's own error would contain the URL.
  }
  throw invalidArgument(`Invalid PostgreSQL URL. ${URL_ADVICE}`);
}

function isUnreadableFile({ syscall, code }: NodeJS.ErrnoException): boolean {
  return syscall === 'open' || code === 'EISDIR';
}

export function isHandshakeFailure(error: NodeJS.ErrnoException): boolean {
  return !isUnreadableFile(error) && /SSL|certificate/i.test(error.message);
}

/** Whether the server has no TLS, or its pg_hba.conf may want the connection with TLS or without it. */
export function isWrongTransport({ code, message }: NodeJS.ErrnoException): boolean {
  return code === '28000' || message === 'The server does not support SSL connections';
}

function guessSqlState(error: NodeJS.ErrnoException): string {
  if (error.message.startsWith('SASL')) return '28';
  return isUnreadableFile(error) || isHandshakeFailure(error) ? 'TLS' : '08';
}

/** Turns a driver error into one that says what to do. Only the server sets `severity`, so without it the connection failed. */
export function explainPostgresError(error: unknown, name: string): unknown {
  const { message, code = '', severity } = error as NodeJS.ErrnoException & { severity?: string };
  if (/^(?:42P01|42703|XX00[12])$/.test(code)) return new DamagedLedgerError(`${name} cannot be read (${message})`);
  const state = severity ? code : guessSqlState(error as Error);
  const remedy = REMEDIES.find(([pattern]) => pattern.test(state))?.[1];
  const cause = severity ? message : causeOf(error);
  if (!remedy) return error;
  return new BriefedError('ledger-unavailable', `The database ${name} cannot be used (${cause}). ${remedy}`);
}
