import type { On } from './engine.js';

export function registerDefinitions(_on: On): void {}
