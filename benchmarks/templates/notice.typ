// As little as every standard accepts.
#let notice = json("data.json")
#set document(title: "Notice")
= Notice #notice.number
#notice.customer, account #notice.account, owes #notice.amount on #notice.date.
