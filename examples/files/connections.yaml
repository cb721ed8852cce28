# yaml-language-server: $schema=../../schema/connections.schema.json
connections:
  - name: shop
    host: https://shop.example.com/v1
    auth:
      type: oauth2
      tokenUrl: https://login.example.com/token
      clientId: order-process
      clientSecret: {env: SHOP_SECRET}
      scopes: orders.write
