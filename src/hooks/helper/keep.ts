export const keepHandlers = {};
