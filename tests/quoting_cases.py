"""Results as chat apps return them, with questions. Model-labelled: each has words of its answer, or None."""

WEATHER = {"city": "Lisbon", "temperature_c": 19, "humidity": 71, "wind_kph": 14, "conditions": "light rain"}
ORDERS = {
    "orders": [
        {"id": "A-1041", "item": "Walnut desk", "status": "shipped", "carrier": "DHL", "total": 420.0},
        {"id": "A-1077", "item": "Reading lamp", "status": "processing", "carrier": "UPS", "total": 35.5},
    ]
}
CONTACT = {"name": "Ines Duarte", "email": "ines@example.com", "phone": "555-0142", "address": "4 Mill Lane"}
BOOK = {"title": "The Salt Road", "author": "Mara Venn", "pages": 312, "published": 2019, "price": "$14"}
EVENTS = [
    {"id": "e1", "title": "Dentist", "start_time": "09:30", "location": "Harbour Clinic"},
    {"id": "e2", "title": "Piano lesson", "start_time": "17:00", "location": "Room 4"},
]
TRAINS = """| Destination | Departs | Platform | Fare |
|---|---|---|---|
| Ghent | 10:12 | 4 | 9.80 |
| Bruges | 10:31 | 7 | 15.20 |"""
STOCK = "product,warehouse,quantity\nbolts,Leeds,1200\nhinges,Derby,85"
POLICY = (
    "You can return unused goods within 30 days of delivery. Refunds reach your card in five working days. "
    "Shipping is free on orders over £50. Our support desk opens at 8 am, and Dr. Amadi leads it. "
    "Gift cards never expire."
)
TICKET = "Ticket: 8812\nTitle: Printer jams on tray 2\nAssignee: Noor Haddad\nPriority: high\nDue: 14 May"
MAIL = {
    "from": "tom@example.com",
    "subject": "Saturday",
    "body": 'Hi Jo,\nThe barbecue starts at four. Could you bring a "big" salad?\nParking is behind the café. Tom',
}
SEARCH = {
    "results": [
        {"title": "Sourdough basics", "snippet": "Feed the starter twice a day. Bake the loaf at 230 degrees."},
        {"title": "Pizza at home", "snippet": "Rest the dough overnight. Bake it at 280 degrees on a stone."},
    ]
}
MCP = {"content": [{"type": "text", "text": '{"account": "Savings", "balance": 2310.4, "interest_rate": "3.1%"}'}]}
NOTES = "## Trip\n- The hotel is the Aurora, near the old port\n- Wifi password: tulip88\n- Checkout is at 11"

CASES = [
    (WEATHER, "What's the humidity in Lisbon?", "71"),
    (WEATHER, "how windy is it in lisbon", "14"),
    (WEATHER, "How warm is it in Lisbon?", "19"),
    (WEATHER, "When is sunset in Lisbon?", None),
    (WEATHER, "What's the pollen count?", None),
    (ORDERS, "What's the status of my lamp?", "processing"),
    (ORDERS, "Which carrier has the walnut desk?", "DHL"),
    (ORDERS, "What was the total for A-1077?", "35.5"),
    (ORDERS, "How much did the desk cost?", "420"),
    (ORDERS, "Does the lamp have a warranty?", None),
    (CONTACT, "What's Ines's phone number?", "555-0142"),
    (CONTACT, "give me the email for Ines Duarte", "ines@example.com"),
    (CONTACT, "Where does Ines live?", "Mill Lane"),
    (CONTACT, "When is Ines's birthday?", None),
    (BOOK, "Who wrote The Salt Road?", "Mara Venn"),
    (BOOK, "How many pages is it?", "312"),
    (BOOK, "What does it cost?", "$14"),
    (BOOK, "Is there an audiobook?", None),
    (EVENTS, "What time is the piano lesson?", "17:00"),
    (EVENTS, "Where is the dentist?", "Harbour Clinic"),
    (EVENTS, "When is my dentist appointment?", "09:30"),
    (EVENTS, "What time is yoga?", None),
    (TRAINS, "Which platform for Bruges?", "7"),
    (TRAINS, "When does the Ghent train depart?", "10:12"),
    (TRAINS, "Can I take a bicycle?", None),
    (STOCK, "Which warehouse has the hinges?", "Derby"),
    (STOCK, "What quantity of bolts do we have?", "1200"),
    (POLICY, "How long do I have to return something?", "30 days"),
    (POLICY, "When will I get my refund?", "five working days"),
    (POLICY, "Who leads support?", "Dr. Amadi"),
    (POLICY, "Do you have a shop in Glasgow?", None),
    (POLICY, "Can I pay in instalments?", None),
    (TICKET, "Who is the printer ticket assigned to?", "Noor Haddad"),
    (TICKET, "What's its priority?", "high"),
    (TICKET, "Which floor is that on?", None),
    (MAIL, "When does the barbecue start?", "at four"),
    (MAIL, "Where can I park?", "behind the café"),
    (MAIL, "Are dogs allowed?", None),
    (SEARCH, "How hot should I bake pizza?", "280"),
    (SEARCH, "How often do I feed a starter?", "twice a day"),
    (SEARCH, "How many calories are in a croissant?", None),
    (MCP, "What's my savings balance?", "2310.4"),
    (MCP, "What's my sort code?", None),
    (NOTES, "what's the wifi password", "tulip88"),
    (NOTES, "Which hotel are we staying at?", "Aurora"),
    (NOTES, "What's my flight number?", None),
]

FLIGHT = {"flight": "TP 682", "gate": "B14", "departure_time": "18:45", "seat": "22C", "baggage_allowance": "23 kg"}
PLAYLIST = {
    "tracks": [
        {"title": "Low Tide", "artist": "Hana Moor", "album": "Harbours", "duration": "3:41"},
        {"title": "Paper Kites", "artist": "The Ferrymen", "album": "Updraft", "duration": "4:05"},
    ]
}
ROOMS = "Room\tCapacity\tFloor\nAtlas\t12\t3\nBirch\t4\t1"
LEAFLET = (
    "Take one tablet with food every eight hours. Do not drive if you feel drowsy. "
    "Store the bottle below 25 degrees. Ask a pharmacist before combining it with aspirin."
)
BUILD = "Pipeline: deploy-web\nBranch: release-7\nResult: passed\nDuration: 6 minutes\nTriggered by: Kofi"
CHAT = {
    "messages": [
        {"user": "Lea", "text": "We moved the retro to Thursday. I booked the small room."},
        {"user": "Sam", "text": "The invoice went out yesterday. Payment is expected by June."},
    ]
}
PLUG = "{'device': 'garage plug', 'state': 'off', 'power_watts': 0, 'firmware': '2.4.1'}"

# Written after the constants were chosen on the cases above, and never tuned on.
HELD_OUT = [
    (FLIGHT, "which gate do i go to", "B14"),
    (FLIGHT, "When does my flight leave?", "18:45"),
    (FLIGHT, "How much luggage can I bring?", "23 kg"),
    (FLIGHT, "Where am I sitting?", "22C"),
    (FLIGHT, "Is a meal included?", None),
    (PLAYLIST, "Which album is Paper Kites on?", "Updraft"),
    (PLAYLIST, "Who sings Low Tide?", "Hana Moor"),
    (PLAYLIST, "How long is Low Tide?", "3:41"),
    (PLAYLIST, "What year did Paper Kites come out?", None),
    (ROOMS, "What floor is Birch on?", "1"),
    (ROOMS, "How many people fit in Atlas?", "12"),
    (ROOMS, "Does Atlas have a projector?", None),
    (LEAFLET, "How often should I take a tablet?", "eight hours"),
    (LEAFLET, "Is it safe to drive?", "drowsy"),
    (LEAFLET, "How should it be stored?", "25 degrees"),
    (LEAFLET, "Is it safe in pregnancy?", None),
    (LEAFLET, "What colour are the tablets?", None),
    (BUILD, "Who triggered it?", "Kofi"),
    (BUILD, "Did the build pass?", "passed"),
    (BUILD, "What branch was that?", "release-7"),
    (BUILD, "What's the test coverage?", None),
    (CHAT, "When is the retro now?", "Thursday"),
    (CHAT, "When do we expect to be paid?", "June"),
    (CHAT, "Who is on holiday?", None),
    (PLUG, "What firmware does the garage plug run?", "2.4.1"),
    (PLUG, "Is the garage plug on or off?", "off"),
    (PLUG, "What's its IP address?", None),
]
