import type { On } from './engine.js';

export function registerCommand(_on: On): void {}
