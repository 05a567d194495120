"""Names, commonest first, and the syllables from which rarer ones are made up."""

# share of households, men, women, surnames, first syllables, endings of surnames
COMMUNITIES = [
    (62, """James John Robert Michael William David Richard Thomas Joseph Daniel Christopher Matthew Andrew Mark Paul
     Steven Stephen Anthony Brian Kevin Edward George Peter Timothy Benjamin Samuel Eric Jack Ryan Gary Jordan Henry""",
     """Mary Elizabeth Jennifer Susan Patricia Linda Sarah Margaret Barbara Karen Jessica Emily Katherine Catherine
     Nancy Laura Rebecca Anne Emma Helen Deborah Michelle Amy Julie Julia Hannah Christine Olivia Jordan Joan Ruth""",
     """Smith Johnson Brown Williams Jones Miller Davis Wilson Taylor Anderson Thomas Moore Martin Thompson White Clark
     Lee Harris Lewis Walker Hall Young Allen Wright Scott Green Baker Campbell Murphy O'Brien McDonald Reed Reid""",
     "Ash Black Brad Cal Dal Ed Fair Gar Hal Har Kel Lang Mar Nor Pem Rad Shel Stan Thorn Wal Whit Win",
     "ton ley son ford wood well man er by field wick more"),
    (18, "José Juan Luis Carlos Jesús Miguel Francisco Antonio Jorge Pedro Manuel Alejandro Mario Diego Daniel Rafael",
     "María Ana Rosa Carmen Guadalupe Sofía Elena Isabel Lucía Gabriela Teresa Daniela Patricia Adriana Marta Camila",
     "García Rodríguez Martínez Hernández López González Pérez Sánchez Ramírez Torres Flores Rivera Gómez Díaz Muñoz",
     "Al Bar Cab Car Es Fig Gal Mad Mon Or Quin Sal Val Vel Zam", "ez ado illo era ero ano eda ales osa"),
    (7, "Wei Jun Ming David Hao Minh Kevin Jian Tuan Yong", "Mei Li Yan Grace Hui Linh Jing Amy Ying Lan",
     "Nguyen Chen Wang Lee Li Kim Zhang Liu Tran Wong Lin Park Huang Wu Yang Le Pham Ng Choi", "Ch H K L Sh T Y Zh",
     "ang eng ong u ao un"),
    (7, "Mohammed Ali Ahmed Raj Amit Omar Sanjay Imran Arjun Yusuf", "Fatima Priya Aisha Anita Maryam Neha Sana Deepa",
     "Patel Khan Singh Shah Ahmed Ali Kumar Sharma Hussain Rahman Gupta", "Bhat Chand Desh Har Kul Mah Naz Raj Sid Var",
     "ani kar wal esh iri ra ia"),
    (6, "Piotr Jan Andrzej Ivan Tomasz Sergei Marek Pavel Adam", "Anna Olga Maria Ewa Irina Natalia Agnieszka Elena",
     "Nowak Kowalski Novak Ivanov Kaminski Wozniak Petrov Horvat", "Bor Dob Grab Jan Kos Lew Mal Pet Sok Wit Zel",
     "ski owski ak ov ich enko czyk"),
]
LINKS = ["", "", "", *"a e i o an en er in ing al el il ar or am is ol ur et".split()]
GIVEN_ENDINGS = {"M": "o an on us en im".split(), "F": "a ie ina elle ia een".split()}
NICKNAMES = dict(pair.split(":") for pair in """James:Jim John:Jack Robert:Bob Michael:Mike William:Bill David:Dave
Richard:Rick Thomas:Tom Joseph:Joe Daniel:Dan Christopher:Chris Matthew:Matt Andrew:Andy Steven:Steve Stephen:Steve
Anthony:Tony Edward:Ted Peter:Pete Timothy:Tim Benjamin:Ben Samuel:Sam Elizabeth:Beth Jennifer:Jenny Susan:Sue
Patricia:Pat Margaret:Peggy Barbara:Barb Jessica:Jess Katherine:Kate Catherine:Cathy Rebecca:Becky Deborah:Debbie
Christine:Chris José:Pepe Francisco:Paco Guadalupe:Lupe Alejandro:Alex Gabriela:Gaby Mohammed:Muhammad Piotr:Peter
Tomasz:Tomek Natalia:Natasha""".split())
STREETS = """Main Church Park High Oak Maple Mill Washington Lake Hill Cedar Station Elm River Spring Market Pine School
Bridge Highland Meadow Union Forest Chestnut Franklin Sunset Orchard Willow Prospect Harbor""".split()
STREET_KINDS = "Street Road Avenue Drive Lane Court Boulevard".split()
SHORT = dict(pair.split(":") for pair in """Street:St Road:Rd Avenue:Ave Drive:Dr Lane:Ln Court:Ct Boulevard:Blvd
North:N South:S East:E West:W Apt:# Suite:Ste Limited:Ltd Incorporated:Inc Corporation:Corp Company:Co and:&
International:Intl Services:Svcs Brothers:Bros Associates:Assoc Manufacturing:Mfg Engineering:Eng Group:Grp
Management:Mgmt Construction:Constr Systems:Sys""".split())
MAIL_HOSTS = [f"{host}.example" for host in "postbox zipmail inboxly homenet bluewire mailnest citylink".split()]
