// Gives sslmode and the certificate settings the meaning that they have in libpq, and so in psql. The driver's own libpq
// mode lacks `allow`, the fallback of `prefer`, `sslrootcert=system`, the default files and most of the variables.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { parse } from 'pg-connection-string';
import { invalidArgument } from '../../base/errors.js';

/** Whether each attempt to connect uses TLS, in the order of the attempts. */
const ATTEMPTS_BY_MODE = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
  require: [true],
  'verify-ca': [true],
  'verify-full': [true],
};
type SslMode = keyof typeof ATTEMPTS_BY_MODE;

const DEFAULT_FILES = {
  sslrootcert: 'root.crt',
  sslcrl: 'root.crl',
  sslcert: 'postgresql.crt',
  sslkey: 'postgresql.key',
};
type FileSetting = keyof typeof DEFAULT_FILES;
type TlsSettings = Partial<Record<FileSetting | 'sslmode' | 'sslpassword' | 'sslnegotiation', string>>;

const TLS_PARAMETER = /^ssl(?:mode|rootcert|crl|cert|key|password|negotiation)?=/;

export interface ConnectionPlan {
  /** The URL without its TLS settings. */
  connectionString: string;
  /** Each returns the driver's TLS options. It reads the files, so a new connection uses a renewed certificate. */
  attempts: (() => { ssl: ConnectionOptions | false; sslnegotiation?: 'postgres' | 'direct' })[];
}

function splitUrl(url: string, env: NodeJS.ProcessEnv): { connectionString: string; settings: TlsSettings } {
  const [base = '', query = ''] = url.split(/\?(.*)/s);
  const pairs = query.split('&').filter(Boolean);
  const others = pairs.filter((pair) => !TLS_PARAMETER.test(pair));
  const parameters = new URLSearchParams(query);
  const setting = (name: string): string | undefined =>
    parameters.getAll(name).at(-1) || env[`PG${name.toUpperCase()}`] || undefined;
  const names = [...Object.keys(DEFAULT_FILES), 'sslmode', 'sslpassword', 'sslnegotiation'];
  const settings: TlsSettings = Object.fromEntries(names.map((name) => [name, setting(name)]));
  if (parameters.has('ssl') && parameters.get('ssl') !== 'true')
    throw invalidArgument('The PostgreSQL URL has an invalid value for ssl. Use sslmode instead.');
  if (parameters.has('ssl') && !parameters.has('sslmode')) settings.sslmode = 'require';
  return { connectionString: others.length > 0 ? `${base}?${others.join('&')}` : base, settings };
}

function sslModeOf({ sslmode, sslrootcert, sslnegotiation }: TlsSettings): SslMode {
  const mode = sslmode ?? (sslrootcert === 'system' ? 'verify-full' : 'prefer');
  if (!Object.hasOwn(ATTEMPTS_BY_MODE, mode))
    throw invalidArgument(`Invalid sslmode "${mode}". Expected one of ${Object.keys(ATTEMPTS_BY_MODE).join(', ')}.`);
  if (sslrootcert === 'system' && mode !== 'verify-full')
    throw invalidArgument(`sslmode=${mode} is too weak for sslrootcert=system. Use sslmode=verify-full.`);
  if (sslnegotiation === 'direct' && ATTEMPTS_BY_MODE[mode as SslMode].includes(false))
    throw invalidArgument(`sslmode=${mode} is too weak for sslnegotiation=direct. Use sslmode=require or stricter.`);
  return mode as SslMode;
}

/** Unlike in libpq, a file that is named must exist, so that a mistyped path cannot turn verification off. */
function readTlsFile(name: FileSetting, settings: TlsSettings, env: NodeJS.ProcessEnv): string | undefined {
  const folder =
    process.platform === 'win32'
      ? join(env.APPDATA ?? homedir(), 'postgresql')
      : join(env.HOME ?? homedir(), '.postgresql');
  const path = settings[name] ?? join(folder, DEFAULT_FILES[name]);
  return settings[name] || existsSync(path) ? readFileSync(path, 'utf8') : undefined;
}

function tlsOptions(mode: SslMode, settings: TlsSettings, env: NodeJS.ProcessEnv): ConnectionOptions {
  const read = (name: FileSetting): string | undefined => readTlsFile(name, settings, env);
  const ca = settings.sslrootcert === 'system' ? undefined : read('sslrootcert');
  if (mode === 'verify-ca' && ca === undefined)
    throw new Error('sslmode=verify-ca needs a root certificate, in sslrootcert or ~/.postgresql/root.crt');
  // Node takes an empty text for none, and would then trust the public authorities.
  if (ca?.includes('-----BEGIN') === false) throw new Error('the root certificate file has no certificate in PEM form');
  const cert = read('sslcert');
  return {
    ca,
    crl: ca && read('sslcrl'),
    cert,
    key: cert && read('sslkey'),
    passphrase: settings.sslpassword,
    rejectUnauthorized: mode === 'verify-full' || ca !== undefined,
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
}

/** Lists the ways to connect to the database, in the order in which libpq tries them. A socket never uses TLS. */
export function planConnection(url: string, env: NodeJS.ProcessEnv): ConnectionPlan {
  const { connectionString, settings } = splitUrl(url, env);
  const mode = sslModeOf(settings);
  const isSocket = (parse(connectionString).host || env.PGHOST)?.startsWith('/');
  const attempts = ATTEMPTS_BY_MODE[isSocket ? 'disable' : mode].map(
    (usesTls): ConnectionPlan['attempts'][number] =>
      () =>
        usesTls
          ? { ssl: tlsOptions(mode, settings, env), sslnegotiation: settings.sslnegotiation as 'direct' | undefined }
          : { ssl: false, sslnegotiation: 'postgres' },
  );
  return { connectionString, attempts };
}
