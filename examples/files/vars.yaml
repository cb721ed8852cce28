orderRef: web-1042
customer:
  id: 77
  name: Smith & Sons
items:
  - {name: 12" globe, quantity: 2, price: 49.90}
