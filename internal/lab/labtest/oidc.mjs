import Provider from 'oidc-provider';

const [address, secret] = process.argv.slice(1);
const client = (id, method) => ({
  client_id: id,
  client_secret: secret,
  token_endpoint_auth_method: method,
  grant_types: ['client_credentials'],
  response_types: [],
  redirect_uris: [],
});

const issuer = new URL(`http://${address}`);
new Provider(issuer.origin, {
  clients: [client('basic', 'client_secret_basic'), client('body', 'client_secret_post')],
  scopes: ['read', 'write'],
  ttl: { ClientCredentials: 600 },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    introspection: { enabled: true, allowedPolicy: () => true },
    revocation: { enabled: true, allowedPolicy: () => true },
  },
}).listen(issuer.port, issuer.hostname);
