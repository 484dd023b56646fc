// Runs in Node for Windows: the other end of `runScript` in wine.mjs.
import { readFileSync, writeFileSync } from 'node:fs';

const { script, input } = JSON.parse(readFileSync('C:\\out\\call.json', 'utf8'));
const { default: main } = await import(script);
writeFileSync('C:\\out\\result.json', JSON.stringify({ result: await main(input) }));
