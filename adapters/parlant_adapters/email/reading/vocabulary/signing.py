"""What signatures and footers are made of, and what marks a line as the sender's own."""

from parlant_adapters.email.reading.vocabulary import any_of, words

GREETINGS = any_of("""
    hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|hallo|guten (?:tag|morgen)
    sehr geehrter?|lieber?|bonjour|bonsoir|madame|hola|buenos días|buenas tardes|estimad[oa]s?|olá
    bom dia|boa tarde|prezad[oa]s?|ciao|buongiorno|salve|gentile|beste|geachte|hoi|hej|hei|moi
    dzień dobry|witam|dobrý den|merhaba|здравствуйте|добрый день|привет
""")
SIGN_OFFS = any_of(r"""
    (?:(?:with |very )?(?:best|kind|kindest|warm|warmest|many) )?(?:regards|wishes|thanks)|best|br
    (?:thanks|thank you)(?: (?:and|&) (?:best |kind )?regards| again| in advance| so much
        | very much)?
    cheers|(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?|yours|all the best|respectfully|rgds
    have a (?:good|great|nice|lovely) (?:day|week|weekend|evening)|stay (?:safe|well)|speak soon
    warmly|take care|talk soon|thx|cordially
    (?:mit )?(?:(?:freundliche|beste|viele|liebe|herzliche|schöne|sonnige)[nmr]? )?gr(?:ü|u|ue)(?:ß
        |ss)(?:en?)?
    mfg|lg|vg|danke|vielen dank|(?:bien |très )?(?:cordialement|sincèrement)|bien à (?:vous|toi)
    cdlt|cdt|merci(?: d['’]avance| beaucoup)?|amicalement|(?:sincères |meilleures )?salutations
    bonne (?:journée|soirée)|(?:un )?(?:cordial )?saludos?(?: cordiales)?|atentamente
    (?:muchas )?gracias|atenciosamente|(?:com os )?(?:melhores )?cumprimentos|obrigad[oa]|abraços?
    att|cordialmente|(?:cordiali |distinti )?saluti|grazie(?: mille)?
    (?:met )?(?:vriendelijke |hartelijke )?groet(?:en|jes)?|mvg
    (?:med |de )?(?:vänliga? |venlig |vennlig |bästa |bedste |beste )?
        (?:hälsning(?:ar)?|hilsen|hilsner)
    mvh|vh|kh|tack|takk?|(?:ystävällisin )?terveisin|kiitos|(?:serdecznie )?pozdrawiamy?
    z poważaniem|s pozdrav[eo]m|děkuji|üdvözlettel|üdv|köszönettel|cu (?:stimă|respect)|saygılarımla
    teşekkürler|iyi çalışmalar|salam|hormat saya|terima kasih|trân trọng|с уважением|спасибо
    з повагою|дякую|поздрави|με εκτίμηση|ευχαριστώ|בברכה|תודה|مع (?:خالص )?(?:التحية|تحياتي)|تحياتي
    شكرا|此致|敬礼|祝好|谢谢|謝謝|敬具|以上|(?:どうぞ)?(?:よろしく|宜しく)お願い(?:いた|致)?します
    감사합니다|ขอแสดงความนับถือ|धन्यवाद|सादर
""")
ROLES = any_of(r"""
    c[etfomi]o|vp|svp|president|director|manager|engineer|developer|(?:co-?)?founder|owner|partner
    consultant|analyst|specialist|coordinator|assistant|associate|officer|executive|architect
    designer|administrator|representative|professor|editor|attorney|head of|team lead|supervisor
    recruiter|accountant|advis[eo]r|scientist|researcher|technician|secretary|department|university
    programmer|realtor|broker|principal|lecturer|producer|strategist|planner|buyer|solicitor|counsel
    paralegal|chair(?:man|woman)|sales|marketing|operations|purchasing|procurement|institute|college
    geschäftsführer\w*|\w*leiter(?:in)?|berater(?:in)?|vertrieb|abteilung|inhaber(?:in)?|directeur
    directrice|responsable|gérante?|ingénieure?|chargée? d\w?|chef de|fondat\w+|directora|gerente
    jefe de|diretora?|analista|direttore|responsabile|ingeniero|adviseur|vd|kierownik|dyrektor
    specjalista|директор|менеджер|руководитель|инженер|специалист|müdürü?
    inc|llc|llp|ltd|limited|corp|corporation|company|gmbh|sarl|sas|srl|plc|pty|b\.v|s\.a|ооо
    s\.r\.l|s\.p\.a|s\.l|s\.r\.o|sp\. z o|ltda|a/s
""")
# Lines that only a company's signature holds.
CARD_PHRASES = any_of(r"""
    (?:follow|like|find|visit|connect with) (?:us|me) (?:on|at)\b|\[(?:image:|cid:)|\bpronouns:
    (?:book|schedule) (?:a |some )?(?:meeting|call|time|demo)\b.*http|registered (?:office|in \w)
    sitz der gesellschaft|amtsgericht|registergericht|handelsregister|\bhrb ?\d|capital social
    folgen sie uns|suivez-nous|síguenos
""")
ROLES_UNSPACED = any_of("株式会社|有限会社|有限公司|经理|經理|部長|課長|주식회사")

SENT_FROM = any_of(r"""
    (?:this (?:e-?mail|message) was )?sent (?:securely )?(?:from|via|with|using|on)\b.*
    (?:get|download|obtenir|télécharger|obtener|obter|baixar|ottieni|scarica|hent|få|skaffa|hämta
        |hanki|pobierz|získat|скачайте) (?:outlook|bluemail|typeapp) .*
    yahoo mail ?: .*
    outlook (?:für|voor) \w+(?: \w+)?|from my \w+(?: \d+)?|provenance : courrier .*
    (?:diese (?:nachricht|e-mail) wurde )?(?:von|mit) .* (?:gesendet|versendet|verschickt)
    gesendet (?:von|mit|über) .*|envoyé (?:de|depuis|à partir|avec|via)\b.*|enviat des .*
    enviad[oa] (?:desde|de|do|da|a partir|con|com|via|pelo)\b.*|inviato (?:da|dal|con)\b.*
    (?:verzonden|verstuurd) (?:vanaf|vanuit|met|via|van) .*|(?:skickat|sendt) (?:från|fra|med) .*
    lähetetty .*|wysłan[eo] (?:z|ze|przy) .*|(?:odesláno|odoslané) z .*|.* küldve|.* gönderildi
    trimis (?:de pe|din) .*|(?:dikirim|terkirim) dari .*|(?:được |đã )?gửi từ .*
    poslano (?:s|sa|iz) .*|(?:στάλθηκε|εστάλη) από .*|ส่งจาก .*|.* से भेजा गया
    (?:отправлено|надіслано|відправлено|изпратено) (?:с|со|из|з|із|от) .*
    נשלח מ.*|(?:أُرسلت|أرسلت|مرسل|تم الإرسال) من .*
    (?:发自|發自).{1,15}|(?:获取|取得) ?outlook.{1,15}|[从從].{1,25}(?:发送|傳送)|.{1,25}から送信
    .{1,25}에서 (?:보냄|보냈습니다)
""")
DEVICES = any_of(r"""
    phone|ipad|ipod|android|blackberry|samsung|galaxy|huawei|xiaomi|xperia|pixel|nokia|htc|motorola
    alcatel|oppo|oneplus|nexus|kindle|\blg\b|\bios\b|windows|tablet|mobil|móvil|móvel|\bcell|celular
    device|handy|tel[eé]f[oó]n|téléphone|appareil|dispositivo|puhelim|телефон|смартфон|мобильн
    手机|手機|邮箱|갤럭시|outlook|yahoo|\baol\b|proton|thunderbird|spark|superhuman|gmail|\w\wmail\b
    mail (?:for|on|für|pour|app)\b|(?:apple|k-9|zoho|edison|canary) mail|mail\.ru|яндекс|mailbox
    app\b|gmx|web\.de|sparrow|mailspring|mailbird|acompli
""")
DEVICE_LINE_FILLERS = words("""
    sent|from|with|using|this|email|mail|message|securely|secure|download|wireless|network|smart
    please|excuse|pardon|forgive|sorry|typos|errors|mistakes|powered|diese
    wurde|meinem|meiner|gesendet|versendet|verschickt|über|envoyé|depuis|partir|avec|pour|desde
    para|pelo|vanaf|vanuit|mijn|voor|från|mojego|mého|môjho|küldve|gönderildi|dari|saya|моего|мого
    устройства|пристрою|herunterladen|beziehen|downloaden|enhet|enhed|aplikacji|virtual
    inteligente|messagerie|sécurisée|sicheren?|seguro|correo|application|posta|urządzenia|почты
""")

# What may follow "Sent from my phone" on its line.
DEVICE_EXCUSES = any_of(r"""
    (?:excuse|pardon|forgive|sorry|apolog|entschuldig|disculp|scusa)[^.?]{0,30}
        (?:typo|brevity|brief|terse|auto-?correct|spelling|fehler|kürze|brièveté|brevedad|brevità)
    the most secure
""")

LEGAL_OPENINGS = any_of(r"""
    (?:this|the) (?:e-?mail|message|communication|transmission|electronic|information)
    the contents? of this|information (?:in|contained)|if you (?:are not|have received|received)
    any (?:views|opinions)|diese (?:e-?mail|nachricht|mail)|der inhalt dieser|wenn sie nicht
    (?:ce|le présent) (?:message|courriel|mail|e-mail)|les informations|si vous n['’]êtes
    (?:este|esta|el presente) (?:mensaje|correo|mensagem|e-?mail|comunicación)|la información
    as informações|(?:questo|questa|il presente) (?:messaggio|e-?mail|comunicazione)|le informazioni
    (?:dit|deze) (?:bericht|e-?mail)|de informatie|tämä (?:viesti|sähköposti)|bu e-?posta
    (?:detta|denna|denne|dette) (?:e-?post|e-?mail|meddelande)|(?:ta|niniejsza) wiadomość
    tento e-?mail|tato zpráva|(?:это|данное|настоящее) (?:сообщение|письмо|электронное)
    本邮件|此邮件|本メール|このメール|본 메일
""")
LEGAL_TERMS = any_of(r"""
    confiden[tcz]i|privileged|intended (?:solely|only|recipient|for the|exclusively)|addressee
    unauthori[sz]ed|prohibited|notify (?:the sender|us)|in error|by mistake|dissemination|disclosure
    vertraulich|adressat|irrtümlich|unbefugte|nicht gestattet|destinata[it]r?|destinatá|par erreur
    interdit|por error|por engano|prohibid|proibid|riservat|per errore|vietat|vertrouwelijk
    geadresseerde|konfidentiell|fortrolig|mottagare|modtager|mottaker|luottamuksel|vastaanottaja
    poufn|důvěrn|gizli|yasak|конфиденциальн|адресат|по ошибке|保密|机密|收件人|禁止|機密|誤って|削除
    기밀|금지
""")
FOOTERS = any_of(r"""
    (?:warning: )?computer viruses can be transmitted
    this (?:e-?mail|message) (?:has been|was) (?:scanned|checked) (?:for|by)\b|virus-free\b
    no virus found in this|(?:please )?(?:consider|think (?:about|of)) the environment before
    diese e-mail wurde von .{1,40} auf viren geprüft|l['’]absence de virus dans ce courrier
    you(?: are|['’]re)? receiv(?:ed|ing) this (?:message |e-?mail )?because you(?: are|['’]re
        | were)? \w+ed\b
    to unsubscribe from (?:this (?:group|list|topic)|these emails)|to post to this group, send
    to view this discussion (?:on the web )?visit|for more options, visit http|visit this group at
    reply to this email directly(?: or|,) view it on|to unsubscribe, (?:e-?mail|send)
    (?:caution|warning|external(?: e-?mail)?)\W{1,4}this (?:e-?mail|message) (?:originated|came
        |was sent) from outside
    (?:you don['’]t|some people who received this message don['’]t) often get email from
""")

# Words that people write and that no mailer, name or job title holds.
PERSONAL_WORDS = words("""
    i|i'm|i’m|i've|i’ve|i'd|i’d|i'll|i’ll|my|please|pls|also|btw|forgot|ich|mein|meine|meinen|mir
    bitte|übrigens|je|j'ai|j’ai|moi|aussi|svp|quiero|necesito|tengo|también|favor|preciso|também
    vorrei|anche|mio|mia|ik|mijn|graag|jag|jeg|proszę|prosím|lütfen|я|мне|меня|мой|пожалуйста
""")
FIRST_PERSON = words("i|i'm|i’m|i've|i’ve|me|my|ich|mir|mich|je|j'ai|j’ai|moi|ik|mij|я|мне")
ADDRESSING_WORDS = words("""
    with|for|about
    you|the|your|we|our|they|he|she|and|but|was|that|sie|ihr|haben|hat|und|vous|votre|nous|usted
    ustedes|você|vocês|avete|jullie|вы|ваш
""")
REQUESTS_UNSPACED = any_of("请|請|我|ください|下さい|주세요")
POSTSCRIPTS = any_of(
    r"p\.? ?(?:p\.? ?)?s|p\.? ?d|n\.? ?b|edit|update|nachtrag|з\.?ы|追伸|추신|附言|另外"
)
REFERENCES = any_of(r"""
    order|invoice|ticket|case|ref|reference|account|acct|customer|booking|tracking|serial|policy
    claim|member\w*|rma|sku|po(?! box)|id|bestell\w*|auftrag\w*|rechnung\w*|kunden\w*|commande
    facture|client\w?|dossier|pedido|factura|fatura|encomenda|ordine|fattura|order\w+|ordre\w*
    klant\w*|kund\w*|tilaus\w*|zamówieni\w|objednávk\w|sipariş|заказ\w*|замовлення|订单\w?
    訂單\w{0,2}|注文\w{0,2}|주문\w{0,2}
""")
DELIVERY_LABELS = any_of(r"""
    (?:ship|deliver|send|bill)(?: it)? to\b|(?:new|shipping|delivery|billing) address|lieferadresse
    new (?:phone|number|e-?mail)
    neue adresse|adresse de livraison|nouvelle adresse|dirección de (?:envío|entrega)
""")
# The message refers to what stands under the sender's name.
POINTERS = any_of(r"""
    (?<!mail )address\b|(?:details|number|phone|info\w*|contact) (?:\w+ )?below|my signature|call me
    (?<!mail[- ])adress[e ]|anschrift|coordonnées|dirección|endereço|morada|indirizzo|\badres\b
    \b(?:reach|ring|phone|text|contact) me\b|call (?:me )?back|rückruf|rappele[rz]|umgezogen|déménag
    \b(?:new|contact|updated) details|\b(?:print|engrav)\w* (?:this|these)|the following
    osoite|\b(?:ship|deliver|send|post)\w* (?:\w+ ){0,4}(?:to|here)\b|\bmoved\b|адрес|住所|地址|주소
""")
