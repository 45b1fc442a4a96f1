version: "3.1"

nlu:
  - intent: greet
    examples: |
      - hi
      - hello
      - hey
      - hello there
      - hi there
      - good morning
      - good afternoon
      - good evening
      - hey, anyone there?
      - morning
      - howdy
      - hiya
      - Hello!
      - hey there

  - intent: goodbye
    examples: |
      - bye
      - goodbye
      - see you
      - see you later
      - bye bye
      - have a nice day
      - that's all, bye
      - good night
      - I have to go
      - bye for now
      - talk to you later
      - so long

  - intent: thank
    examples: |
      - thanks
      - thank you
      - thanks a lot
      - thank you very much
      - great, thanks
      - cheers
      - many thanks
      - that's helpful, thank you
      - perfect, thanks
      - much appreciated
      - thx
      - lovely, thank you

  - intent: affirm
    examples: |
      - yes
      - yes please
      - yeah
      - yep
      - sure
      - ok
      - okay
      - correct
      - that's right
      - go ahead
      - please do
      - yes, book it
      - yes, reserve it
      - sounds good
      - of course
      - yes I am
      - I am
      - yes, she is
      - yes he is
      - absolutely
      - fine
      - that works
      - y
      - yup
      - perfect
      - do it

  - intent: deny
    examples: |
      - no
      - nope
      - no thanks
      - no thank you
      - nah
      - not yet
      - I'm not
      - no, she isn't
      - no he is not
      - afraid not
      - not really
      - no, don't
      - n
      - no, younger
      - better not
      - No.
      - no I am not
      - no way

  - intent: cancel
    examples: |
      - cancel
      - stop
      - never mind
      - forget it
      - cancel that
      - please cancel
      - I don't want it any more
      - let's stop here
      - forget the whole thing
      - cancel the booking
      - I don't need it after all
      - leave it
      - stop, I don't want to go on
      - nevermind

  - intent: pardon
    examples: |
      - pardon?
      - pardon me?
      - say that again
      - come again?
      - could you repeat that?
      - please repeat
      - repeat the question
      - I didn't catch that
      - once more please
      - what did you say?
      - again please

  - intent: rent_bike
    examples: |
      - I want to rent a bike
      - I'd like to rent a bike
      - can I hire a bike?
      - rent a bike
      - I need a bike
      - do you have bikes for rent?
      - bike rental please
      - could I borrow a bicycle?
      - I'm looking to hire a bicycle
      - I want to reserve a bike
      - rent
      - a rental
      - I'd also like to rent one
      - hi, I'd like to hire a bike
      - I want to rent a [city](bike) bike
      - can I rent an [electric](bike) bike?
      - I'd like to hire a [mountain](bike) bike
      - I need to rent an [e-bike]{"entity": "bike", "value": "electric"}
      - do you rent [mountain](bike) bikes?
      - can I hire a [town]{"entity": "bike", "value": "city"} bike?
      - I want to rent a bike for [two days](duration)
      - can I get a rental bike?
      - I want to rent a [city](bike) bike for [3 days](duration)
      - I'd like to hire an [electric](bike) bike for [a week](duration)
      - can I rent a [mountain](bike) bike for [the weekend](duration)?
      - I would like to rent a bicycle for [4 hours](duration)

  - intent: book_repair
    examples: |
      - I need a repair
      - book a repair
      - my bike is broken
      - can you fix my bike?
      - I'd like to book a repair
      - my bicycle needs fixing
      - something is wrong with my bike
      - can a mechanic look at my bike?
      - repair
      - my bike needs a service
      - I want to get my bike repaired
      - hello, can you repair my bicycle?
      - my [brakes](part) are broken
      - can you fix my [chain](part)?
      - I have a flat [tyre](part)
      - I've got a [puncture]{"entity": "part", "value": "tyre"}
      - my [gears](part) keep slipping
      - my [lights](part) don't work
      - I need my [wheel](part) repaired
      - can you repair my [brakes](part) on [Friday](day)?
      - I need a repair on [Monday](day)
      - my [saddle](part) needs fixing

  - intent: inform
    examples: |
      - [city](bike)
      - [mountain](bike)
      - [electric](bike)
      - a [city](bike) bike
      - a [mountain](bike) bike please
      - an [electric](bike) one
      - the [e-bike]{"entity": "bike", "value": "electric"}
      - an [ebike]{"entity": "bike", "value": "electric"} please
      - a [normal]{"entity": "bike", "value": "city"} one
      - an [mtb]{"entity": "bike", "value": "mountain"}
      - I'll take the [city](bike) one
      - I'd like a [mountain](bike) one
      - actually, make it a [mountain](bike) bike
      - no wait, [electric](bike)
      - sorry, I meant a [city](bike) bike
      - can I have an [electric](bike) bike instead?
      - change it to [mountain](bike)
      - a [city](bike) bike then
      - [two days](duration)
      - [3 days](duration)
      - for [a week](duration)
      - just [one day](duration)
      - [4 hours](duration)
      - for [an hour](duration)
      - about [five days](duration)
      - [the weekend](duration)
      - I need it for [2 weeks](duration)
      - [a day](duration)
      - actually make that [three days](duration)
      - no, [a week](duration) instead
      - sorry, I meant [6 hours](duration)
      - the [brakes](part)
      - [chain](part)
      - it's the [gears](part)
      - the back [wheel](part)
      - the front [tire]{"entity": "part", "value": "tyre"}
      - the [lights](part)
      - the [pedals](part), I think
      - the [seat]{"entity": "part", "value": "saddle"}
      - the rear [brake]{"entity": "part", "value": "brakes"}
      - the [gear]{"entity": "part", "value": "gears"} shifter
      - the front [light]{"entity": "part", "value": "lights"}
      - one [pedal]{"entity": "part", "value": "pedals"}
      - actually it's the [chain](part)
      - no, the [tyre](part)
      - sorry, I meant the [brakes](part)
      - [Monday](day)
      - [tuesday]{"entity": "day", "value": "Tuesday"}
      - [Wednesday](day)
      - [Saturday](day)
      - [friday]{"entity": "day", "value": "Friday"}
      - [wheel](part)
      - [brakes](part)
      - [tyre](part)
      - on [wednesday]{"entity": "day", "value": "Wednesday"}
      - [thursday]{"entity": "day", "value": "Thursday"} please
      - [friday]{"entity": "day", "value": "Friday"} works for me
      - how about [saturday]{"entity": "day", "value": "Saturday"}?
      - I can come on [monday]{"entity": "day", "value": "Monday"}
      - actually, [Thursday](day) is better
      - no, make it [Friday](day)
      - can we do [Tuesday](day) instead?

  - intent: ask_hours
    examples: |
      - when are you open?
      - what are your opening hours?
      - what time do you close?
      - when do you open?
      - are you open on Sunday?
      - opening times
      - how late are you open?
      - are you open today?
      - wait, when do you close?
      - what are your hours?
      - by the way, what time do you open?
      - until when is the shop open?
      - are you open on Saturday?

  - intent: ask_location
    examples: |
      - where are you?
      - where is the shop?
      - what's your address?
      - how do I find you?
      - where are you located?
      - where do I pick it up?
      - where do I bring it?
      - how do I get there?
      - are you near the station?
      - address please
      - by the way, where is your store?
      - which street are you on?
      - what is your location?

  - intent: ask_price
    examples: |
      - how much is it?
      - what does it cost?
      - how much will that cost?
      - what are your prices?
      - is it expensive?
      - price?
      - what do you charge?
      - how much do I have to pay?
      - wait, how much?
      - what are the rates?
      - how much is an electric bike?
      - what's the price for a day?
      - how much does a repair cost?
      - how much is it to rent a bike?
      - is it cheap?

  - intent: ask_why
    examples: |
      - why?
      - why do you ask?
      - why do you need to know?
      - why does that matter?
      - what do you need that for?
      - does it matter?
      - how come?
      - why is that important?
      - what's the difference?
      - why are you asking?
      - what for?
      - is that necessary?

  - intent: out_of_scope
    examples: |
      - what's the weather like?
      - tell me a joke
      - order me a pizza
      - who won the match?
      - I want to buy a car
      - what is the capital of Peru?
      - play some music
      - can you book a flight?
      - do you like cats?
      - what's the meaning of life?
      - I need a hotel room
      - call me a taxi
      - are you a robot?
      - write me a poem
      - what's in the news?

  - lookup: bike
    examples: |
      - city
      - town
      - normal
      - mountain
      - mtb
      - electric
      - e-bike
      - ebike

  - lookup: part
    examples: |
      - brakes
      - brake
      - chain
      - gears
      - gear
      - lights
      - light
      - pedals
      - pedal
      - saddle
      - seat
      - tyre
      - tire
      - puncture
      - wheel

  - lookup: day
    examples: |
      - Monday
      - Tuesday
      - Wednesday
      - Thursday
      - Friday
      - Saturday

  - regex: duration
    examples: |
      - \b(\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten) (hour|day|week)s?\b|\bthe weekend\b
