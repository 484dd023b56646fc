import { type Command, Option } from 'commander';
import { databaseOption } from '../flags.js';

export function declareToken(program: Command): void {
  const commands = () => import('../commands/token.js');
  const token = program.command('token').description("create, list or revoke a collector's tokens");
  token
    .command('create')
    .description('print a new token, which is shown only this once')
    .argument('<name>', 'the machine or person that it is for; a new token of the same name keeps their sessions')
    .addOption(new Option('--role <role>', 'what it may do').choices(['ingest', 'read', 'admin']).default('ingest'))
    .addOption(databaseOption())
    .action(async (name, flags) => (await commands()).runCreate(name, flags));
  token
    .command('list')
    .description('list the tokens, and when each last sent anything')
    .option('--json', 'print JSON')
    .addOption(databaseOption())
    .action(async (flags) => (await commands()).runList(flags));
  token
    .command('revoke')
    .description('refuse a token from now on')
    .argument('<name>', 'a name, for all of its tokens, or the id of one')
    .addOption(databaseOption())
    .action(async (name, flags) => (await commands()).runRevoke(name, flags));
}
