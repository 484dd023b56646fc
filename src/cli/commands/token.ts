import { groupBy } from '../../base/collections.js';
import { invalidArgument } from '../../base/errors.js';
import type { LoaderNote } from '../../loader/types.js';
import { createToken, listTokens, revokeTokens, type TokenRecord } from '../../observe/ledger/tokens.js';
import type { TokenCreateFlags, TokenListFlags, TokenRevokeFlags } from '../declare/serve.js';
import { parseUtcTime } from '../input.js';
import { type DatabaseFlag, openNamedLedger, withStoredLedger } from '../open-ledger.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { printJson, printLines, printNotes, screenFor } from '../terminal/output.js';
import { dim, table } from '../terminal/table.js';
import { printable } from '../terminal/text.js';

const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000 };

function toMinute(time: string): string {
  return time.slice(0, 16).replace('T', ' ');
}

function tokenState({ revoked, expires }: TokenRecord): string {
  if (revoked) return 'revoked';
  return expires !== null && expires <= new Date().toISOString() ? 'expired' : '';
}

function enrolmentTable(tokens: TokenRecord[], screen: Screen): string[] {
  const enrolled = groupBy(tokens, ({ enrolledBy }) => enrolledBy);
  const rows = tokens
    .filter(({ role }) => role === 'enrol')
    .map(({ name, id, expires, maxUses }) => {
      const uses = enrolled.get(id)?.length ?? 0;
      return [name, id, toMinute(expires ?? ''), maxUses === null ? `${uses}` : `${uses} of ${maxUses}`];
    });
  const labels = ['Enrolment token', 'Id', 'Expires (UTC)', 'Machines'];
  return rows.length > 0 ? table(screen, [{ shrink: 'end' }, {}, {}, {}], [labels.map(dim), ...rows]) : [];
}

function tokenListView(tokens: TokenRecord[], screen: Screen): string[] {
  if (tokens.length === 0) return paragraph(screen, 'There is no token. Make one with `briefed token create NAME`.');
  const labels = ['Name', 'Id', 'Role', 'Created', 'Last sent (UTC)', ''];
  const rows = tokens.map((token) => {
    const { name, id, role, created, seen } = token;
    return [name, id, role, created.slice(0, 10), toMinute(seen ?? ''), tokenState(token)];
  });
  // A name is never cut, because host names often differ only at their end.
  const columns = [{}, {}, {}, { minScreen: 80 }, { minScreen: 60 }, {}];
  return sections(table(screen, columns, [labels.map(dim), ...rows]), enrolmentTable(tokens, screen));
}

function parseExpiry(written: string): string {
  const [, count, unit] = /^(\d{1,6}) ?([mhd])$/.exec(written.trim().toLowerCase()) ?? [];
  if (unit) return new Date(Date.now() + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]).toISOString();
  if (/^\s*\d{4}-/.test(written)) return parseUtcTime(written, '--expires');
  throw invalidArgument(`Invalid --expires "${written}". Expected a time such as 30m, 12h or 7d, or a date.`);
}

function creationNotes(before: TokenRecord[], after: TokenRecord[], { database }: DatabaseFlag): LoaderNote[] {
  const known = new Set(before.map(({ id }) => id));
  const { name, expires } = after.find(({ id }) => !known.has(id)) as TokenRecord;
  const enrolled = before.find((token) => token.name === name && token.enrolledBy && !token.revoked);
  return [
    before.length === 0 &&
      !database &&
      "This is the ledger's first token, so from now on briefed serve starts a collector, which asks for a token and does not read this machine's sessions. For your own dashboard, run briefed serve --local.",
    enrolled &&
      `A machine enrolled as ${name} on ${enrolled.created.slice(0, 10)}, and can write to this name's sessions too. Once it is replaced, or if you do not know it, run briefed token revoke ${enrolled.id}.`,
    expires &&
      `Until ${toMinute(expires)} UTC, this token enrols each machine that runs briefed init --managed --collector URL with it in BRIEFED_TOKEN.`,
  ].flatMap((message) => (message ? [{ message }] : []));
}

/** Creating the first token is how a collector is set up, so this creates the ledger if there is none. */
export async function runCreate(name: string, flags: TokenCreateFlags): Promise<void> {
  const limits = {
    expires: flags.expires === undefined ? undefined : parseExpiry(flags.expires),
    maxUses: flags.uses === undefined ? undefined : Number(flags.uses),
  };
  const ledger = await openNamedLedger(flags);
  try {
    const { token, notes } = await ledger.store.write(async (db) => {
      const before = await listTokens(db);
      const token = await createToken(db, name, flags.role, limits);
      return { token, notes: creationNotes(before, await listTokens(db), flags) };
    });
    printLines([token]);
    printNotes(notes, screenFor());
  } finally {
    await ledger.close();
  }
}

export async function runList(flags: TokenListFlags): Promise<void> {
  const tokens = await withStoredLedger(flags, ({ store }) => listTokens(store.db));
  if (flags.json) printJson({ schema: 1, tokens });
  else printLines(tokenListView(tokens, screenFor()));
}

export async function runRevoke(name: string, flags: TokenRevokeFlags): Promise<void> {
  const revoked = await withStoredLedger(flags, ({ store }) =>
    store.write((db) => revokeTokens(db, name, flags.enrolled)),
  );
  const lines = revoked.map((token) => `Revoked the ${token.role} token ${token.id} of ${token.name}.`);
  printLines((lines.length > 0 ? lines : [`${name} was revoked already.`]).map(printable));
}
