// What the collector is measured against: a Fastify route that only parses its body.
import Fastify from 'fastify';

const app = Fastify();
app.post('/v1/hook', (_, reply) => {
  reply.send({});
});
console.log(await app.listen({ port: 0, host: '127.0.0.1' }));
