import { Argument, Command, Option } from '@commander-js/extra-typings';
import { databaseOption, type FlagsOf } from '../flags.js';

export type ServeFlags = FlagsOf<typeof serve>;
export const serve = new Command('serve')
  .description('serve the dashboard, or collect records from other machines')
  .argument('[dir]', "the folder that the dashboard's Context view explains", '.')
  .option('--all', 'for the dashboard: read the transcripts of every project on this machine, not only this one')
  .option('--local', 'serve your own dashboard, even though this ledger has tokens')
  .option('--port <number>', 'the port to listen on; 0 picks a free one', '7311')
  .option('--host <address>', 'the address to listen on; any but loopback makes the server a collector', '127.0.0.1')
  .addOption(databaseOption())
  .option('--rate <number>', 'the requests per minute that one token may make; 0 means no limit', '3000')
  .option('--trust-proxy <addresses>', 'the proxies whose X-Forwarded-For header is trusted, separated by commas')
  .option('--retain <days>', 'prune the sessions that have had no new record for this many days')
  .option('--otlp <url>', 'send loads and violations to this OTLP/HTTP receiver')
  .option('--webhook <url>', 'post violations to this URL, signed with BRIEFED_WEBHOOK_SECRET')
  .option(
    '--webhook-events <types>',
    'what to post: all, or some of violation (the default), gap, gate, silent_machine',
  );

export const token = new Command('token').description("create, list or revoke a collector's access tokens");

export type TokenCreateFlags = FlagsOf<typeof tokenCreate>;
export const tokenCreate = token
  .command('create')
  .description('print a new token, which cannot be shown again')
  .argument('<name>', 'the machine or person that it is for; tokens of the same name share their sessions')
  .addOption(
    new Option('--role <role>', 'what the token may do')
      .choices(['ingest', 'read', 'admin', 'enrol'])
      .default('ingest' as const),
  )
  .option('--expires <when>', 'with --role enrol: a time such as 30m, 12h or 7d, or a date (default: 24h; at most 30d)')
  .option('--uses <number>', 'with --role enrol: how many machines it may enrol (default: no limit)')
  .addOption(databaseOption());

export type TokenListFlags = FlagsOf<typeof tokenList>;
export const tokenList = token
  .command('list')
  .description('list the tokens, and when each last sent anything')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type TokenRevokeFlags = FlagsOf<typeof tokenRevoke>;
export const tokenRevoke = token
  .command('revoke')
  .description('refuse a token from now on')
  .argument('<name>', "a token's id, or a name to revoke all of its tokens")
  .option('--enrolled', 'also revoke the tokens of the machines that it enrolled')
  .addOption(databaseOption());

export const outputs = new Command('outputs').description("show or resume a server's OTLP and webhook outputs");

export type OutputsListFlags = FlagsOf<typeof outputsList>;
export const outputsList = outputs
  .command('list')
  .description('show the unsent records and the last failure of each output')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export const outputsResume = outputs
  .command('resume')
  .description('enable an output, and send what it failed to deliver')
  .addArgument(new Argument('<output>', 'the output to resume').choices(['otlp', 'webhook']))
  .addOption(databaseOption());

export type SyncFlags = FlagsOf<typeof sync>;
export const sync = new Command('sync')
  .description('send waiting records to the collector, and verify its log')
  .option('--wait <seconds>', 'how long to keep retrying', '60')
  .option('--accept', "accept the collector's current log, after a restore or a new key")
  .option('--json', 'print JSON');
