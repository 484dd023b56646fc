import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { afterEach, expect, test, vi } from 'vitest';
import { openPostgres } from '../../../src/observe/ledger/postgres.js';
import { selfSignedCertificate } from '../../support/certificate.js';
import { postgresPrograms } from '../../support/cluster.mjs';
import { needsPostgres, tlsCluster } from '../../support/database.js';
import { fixture } from '../../support/fixture.js';

needsPostgres();
afterEach(() => vi.unstubAllEnvs());

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const TRANSPORT =
  "select case when ssl then 'tls' else 'plain' end as how from pg_stat_ssl where pid = pg_backend_pid()";

async function connect(url, env) {
  vi.unstubAllEnvs();
  for (const name in env) vi.stubEnv(name, env[name]);
  const store = await openPostgres(url);
  const { rows } = await sql.raw(TRANSPORT).execute(store.db);
  await store.close();
  return rows[0].how;
}

/** How briefed and psql connect to each URL: `tls`, `plain` or `refused`. */
async function compare(urls, env) {
  const outcomes = { briefed: {}, psql: {} };
  for (const url of urls) {
    outcomes.briefed[url] = await connect(url, env).catch((error) =>
      error.name === 'BriefedError' ? 'refused' : error,
    );
    const { stdout } = spawnSync(join(postgresPrograms(), 'psql'), ['-XAtc', TRANSPORT, url], {
      env,
      encoding: 'utf8',
    });
    outcomes.psql[url] = stdout.trim() || 'refused';
  }
  expect(outcomes.briefed).toEqual(outcomes.psql);
  return Object.values(outcomes.briefed);
}

test.each([
  ['only TLS', { accepts: 'hostssl' }, ['refused', 'tls', 'tls', 'tls', 'refused', 'refused']],
  ['both', { accepts: 'host' }, ['plain', 'plain', 'tls', 'tls', 'refused', 'refused']],
  ['no TLS, by its rules', { accepts: 'hostnossl' }, ['plain', 'plain', 'plain', 'refused', 'refused', 'refused']],
  ['no TLS at all', { accepts: 'host', ssl: 'off' }, ['plain', 'plain', 'plain', 'refused', 'refused', 'refused']],
])('every sslmode connects as psql does to a server that accepts %s', async (_, settings, withoutRoot) => {
  const { address, certificate } = await tlsCluster(settings);
  const { home } = fixture();
  const env = { HOME: home };
  const other = selfSignedCertificate(home, 'other').certificate;
  const urls = MODES.map((mode) => `${address}?sslmode=${mode}`);
  expect(await compare(urls, env)).toEqual(withoutRoot);
  const withRoot = (root) => urls.map((url) => `${url}&sslrootcert=${root}`);
  const underAnotherName = withRoot(certificate).map((url) => url.replace('localhost', '127.0.0.1'));
  await compare(
    [address, `${address}?ssl=true`, ...withRoot(certificate), ...withRoot(other), ...underAnotherName],
    env,
  );
});

test('the variables and the default root certificate apply as in psql, and a socket needs no TLS', async () => {
  const { address, url, socketUrl, certificate } = await tlsCluster();
  const { home } = fixture();
  const env = { HOME: home };
  const verifying = { ...env, PGSSLMODE: 'verify-full' };
  expect(await compare([address, url, socketUrl], verifying)).toEqual(['refused', 'tls', 'plain']);
  expect(await compare([address], { ...verifying, PGSSLROOTCERT: certificate })).toEqual(['tls']);
  mkdirSync(join(home, '.postgresql'));
  copyFileSync(certificate, join(home, '.postgresql/root.crt'));
  expect(await compare([address, url], verifying)).toEqual(['tls', 'tls']);
  copyFileSync(selfSignedCertificate(home, 'other').certificate, join(home, '.postgresql/root.crt'));
  expect(await compare([address, url], verifying)).toEqual(['refused', 'refused']);

  for (const [query, message] of [
    ['sslrootcert=system', /self.signed.*Check sslmode/i],
    ['sslrootcert=system&sslmode=require', /too weak/],
    [`sslmode=require&sslrootcert=${home}/none`, /Check sslmode, sslrootcert/],
    [`sslrootcert=${home}/none`, /Check sslmode, sslrootcert/],
    ['sslmode=disable', /no encryption.*pg_hba.conf allows it with this sslmode/],
    ['sslmode=Require', /Invalid sslmode "Require". Expected one of disable, allow/],
  ])
    await expect(connect(`${address}?${query}`, env)).rejects.toThrow(message);
});
