import type { On } from './engine.js';

export function registerKeep(_on: On): void {}
