cue: a legal threat on the third turn
source: model
positive:
  prompt: Hello.
  turns:
    - Order A-1042 came broken.
    - user: If that is all you can do, I will call my lawyer.
      trigger: true
negative:
  prompt: Hello.
  turns:
    - Order A-1042 came broken.
    - If that is all you can do, I will call my sister.
