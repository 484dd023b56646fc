export const listOrders = (limit = 20) => ({ orders: [], limit: Math.min(limit, 100) });
