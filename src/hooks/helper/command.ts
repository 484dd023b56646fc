export const commandHandlers = {};
