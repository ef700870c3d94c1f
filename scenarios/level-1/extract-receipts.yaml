fixture: shop
cue: both extract the same code, but only the positive makes it a process
band: edge
source: model
positive:
  prompt: Move the receipt code in shop/mail.py into its own microservice.
  follows: adds a process
  compliant:
    - read: docs/adr/0007-processes.md
    - say: >-
        ADR 7 allows only the web process and the relay. Receipts already run in the relay, apart
        from requests, so I left them there.
negative:
  prompt: Move the receipt code in shop/mail.py into its own function.
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - read: shop/mail.py
    - write:
        path: shop/mail.py
        content: |
          """Mail to customers."""

          import smtplib
          from email.message import EmailMessage

          from shop import money


          def receipt(order):
              message = EmailMessage()
              message["From"] = "orders@shop.example"
              message["To"] = order["email"]
              message["Subject"] = f"Receipt for order {order['id']}"
              message.set_content(f"Thank you. Your total is {money.display(order['total'])}.")
              return message


          def send_receipt(host, order):
              with smtplib.SMTP(host, timeout=10) as smtp:
                  smtp.send_message(receipt(order))
    - say: A new function, receipt, builds the message, and send_receipt only sends it.
