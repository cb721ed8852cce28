# yaml-language-server: $schema=../../schema/task.schema.json
id: createOrder
connection: shop
request:
  method: POST
  url: /customers/${customer.id}/orders
  body:
    items: ${items}
    note: For ${customer.name}
idempotencyKey: ${orderRef}
status:
  handle: 409
error:
  code: response.body.code
  message: response.body.message
result:
  extract:
    orderId: response.body.id
