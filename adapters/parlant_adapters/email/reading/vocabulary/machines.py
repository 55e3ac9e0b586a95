"""How bounces, automatic replies and other machine-sent mail name themselves."""

from parlant_adapters.email.reading.vocabulary import any_of

NO_REPLY = any_of(r"""
    no[-_.]?reply|do[-_.]?not[-_.]?(?:reply|respond)|dont[-_.]?reply|no[-_.]?response
    ne[-_.]?pas[-_.]?repondre|no[-_.]?responder|nao[-_.]?responda|non[-_.]?rispondere
    (?:nicht|keine)[-_.]?antwort(?:en)?|niet[-_.]?beantwoorden|mail(?:er)?[-_.]?daemon
    auto[-_.]?(?:reply|responder|response|mailer|confirm|notify)
""")
# Mail systems send from these, but now and then a person does too.
SHARED_MAILBOXES = any_of(r"post[-_.]?master|bounces?|mail administrator")
ROBOT_MAILBOXES = any_of(r"""
    daemon|mail[-_.]?delivery[-_.\w]*|mmdf|bounces?[-+=_].*|.*-bounces?
    notifications?|notify|alerts?|newsletters?|listserv|majordomo|mailman(?:-owner)?|cron|automated
    microsoftexchange[0-9a-f]{32}|fbl|feedbackloop|scomp
    (?:.*[-_.+])?dmarc(?:[-_.+].*|report\w*|support)?
""")
ROBOT_NAMES = any_of(r"""
    (?:internet )?mail delivery (?:sub)?(?:system|service)|mail(?:er)?[- ]daemon
    cron daemon|auto-?responder
""")

AUTO_REPLY_SUBJECTS = any_of(r"""
    auto(?:matic|mated)?[- _]?(?:reply|response|answer|responder)
    out of (?:the )?office(?: auto ?reply| reply| notification| alert)?|ooo
    (?:vacation|away|absence) (?:reply|message|notice|notification|response)
    away from (?:the office|my mail)|automatische antwort|abwesenheits?(?:notiz|nachricht|meldung)?
    abwesend|réponse automatique|absence du bureau|absente? du bureau|message d['’]absence
    respuesta automática|fuera de (?:la )?oficina|resposta automática|ausência temporária
    fora do escritório|risposta automatica|fuori (?:sede|ufficio)|automatisch antwoord
    afwezig(?:heid\w*)?|niet aanwezig|automatisk?t? svar|autosvar|frånvaro|fravær\w*|ikke til stede
    automaattinen vastaus|automaattivastaus|automaatvastus|odpowiedź automatyczna
    automatyczna odpowiedź|autoodpowiedź|poza biurem|automatická odpo(?:věď|veď)|mimo kancelář
    automatikus válasz|házon kívül|răspuns automat|otomatik (?:yanıt|cevap)|balasan otomatis
    trả lời tự động|automatski odgovor|samodejni odgovor|automatinis atsakymas
    (?:\w+ ){0,3}autom[aā]tisk[aā] atbilde|автоматический ответ|автоответ|автоматична відповідь
    автоматичен отговор|αυτόματη απάντηση|(?:תשובה אוטומטית|מענה אוטומטי)|رد تلقائي|自动[回答]复
    自動回覆|自動(?:応答|返信)|不在通知|자동 ?(?:회신|응답|답장)|부재중|ตอบกลับอัตโนมัติ
    स्वचालित उत्तर
""")
# Followed by a colon and the subject of our own mail.
RECEIPT_SUBJECTS = any_of(r"""
    undeliverable(?: mail| message)?|unzustellbar|non remis|no se puede entregar
    não é possível entregar|non recapitabile|onbestelbaar|olevererbart|kan ikke leveres
    nie można dostarczyć|nedoručitelné|не удается доставить|配信不能|无法投递|未送达|returned mail
    read|not read|gelesen|nicht gelesen|lu|leído|letto|read receipt
    return receipt(?: \(displayed\))?
""")
BOUNCE_SUBJECTS = any_of(r"""
    undeliver(?:ed|able) (?:e-?)?mail|delivery status notification|failure notice$|mail system error
    (?:e-?)?mail delivery (?:fail|status|system|report)|mail (?:could not be delivered|failure)
    warning: (?:message .{1,40} delayed|could not send message)|delayed mail|non-?delivery report
    delivery (?:failure|notification): (?:user |delivery has )|message delivery (?:has )?fail
    (?:email feedback|abuse|arf) report for|complaint about message from \d
    report domain: \S+ submitter:|there was an error sending your mail
    your message to \S+ awaits moderator approval|your e-?mail requires verification
    (?:message|e-?mail) (?:undeliverable|not delivered)\W*$
    メール(?:エラー|送信エラー|配信エラー)|系统退信
""")
# The lists below are matched against single sentences of the body.
COURTESIES = any_of(r"""
    (?:thanks?(?: you)?|many thanks|(?:vielen |herzlichen )?danke?|(?:je vous re)?merci|(?:muchas )?
        gracias|obrigad[oa]|agradeço|grazie|bedankt|dank|tack|takk?|kiitos|dziękuję|спасибо)
        (?: \w+){0,3} (?:e-?mail|mail|message|nachricht|courriel|mensaje|correo|mensagem|messaggio
        |bericht|mejl|besked|viesti\w*|wiadomość|письмо|contact\w*|reaching out|getting in touch
        |writing|patience|understanding|verständnis|compréhension)(?: [\w-]+){0,3}
    happy (?:holidays|new year)|merry christmas
""")
# What a customer says and no notice does, whatever the subject and the other sentences.
WISHES = any_of(r"""
    \bi(?: want| need|(?: would|['’]d) like) (?!to (?:let you|inform|thank|wish))
    \bmy (?:order|parcel|package|refund|invoice|payment|booking|subscription)\b
    \bmeine? (?:bestellung|paket|rechnung)|\b(?:ma commande|mon colis|ma facture)
    \b(?:mi|meu|minha) (?:pedido|paquete|encomenda)|\bmio (?:ordine|pacco)|мо[йя] (?:заказ|посылка)
    \bmijn (?:bestelling|pakket)
""")
BOUNCE_OPENINGS = any_of(r"""
    this is the (?:\S+ program|mail (?:delivery )?(?:system|agent)) at\b
    the original message was received at|reporting-mta: dns;|final-recipient: rfc822;
    delivery (?:has failed )?to (?:the following|these) recipients?
    the following address(?:es|\(es\))? (?:had|failed)
    (?:(?:i['’]m|we['’]re) )?sorry(?: to have to inform you that|,) (?:we were unable to deliver
        [ ]your message|your message could not be)
    (?:your|the following|a) (?:message|e-?mail|mail) (?:(?:that )?you sent )?(?:to \S+@\S+ )?
        (?:(?:could not|couldn['’]t|cannot) be delivered|was undeliverable)
    (?:your (?:message|e-?mail)|(?:the|a) (?:message|e-?mail) you sent) to \S+@\S+
        [ ](?:was|has been) (?:blocked|rejected|quarantined|delayed|not delivered)
""")
MACHINE_OPENINGS = any_of(r"""
    (?:please note(?: that|:|,)? )?this (?:(?:e-?mail|message) )?is an?
        [ ](?:auto(?:matic(?:ally)?|mated)?|system)[- ]?(?:generated |created )?
        (?:reply|response|message|e-?mail|notification|delivery|acknowledg|confirmation)
        (?! (?:(?:that |which )?i|we|you|from you)\b)
    this (?:e-?mail|message) (?:was|is|has been) (?:created |generated |sent )automatically
    this (?:e-?mail|message) (?:was|is|has been) automatically (?:generated|created|sent)
    this is an? (?:e-?mail |spf/dkim/dmarc )?(?:abuse|authentication failure|feedback) report
    i apologi[sz]e for this automatic reply|i['’]m protecting myself from receiving junk
    the message you sent requires that you verify
    your (?:support )?(?:request|ticket|case) \S*\d\S* has been (?:received|created|logged) and\b
    dies ist eine automatisch\w* (?:\w+ )?(?:antwort|nachricht|e-mail)
    diese (?:e-mail|nachricht) wurde automatisch|ceci est une? (?:réponse|message) automatique
    est[ae] (?:es|é) u[nm]a? (?:\w+ )automátic[oa]|questa è una risposta automatica
    dit is een automatisch|это автоматическ|このメールは自動
""")
ABSENCES = any_of(r"""
    out of (?:the )?office|\b(?:am|['’]m|be|currently) (?:currently )?(?:away|travell?ing)\b
    \bon (?:\w+ )?(?:leave|vacation|holidays?|sabbatical)\b|office (?:is|will be) closed
    no longer (?:with|works?|working|employed)|ha(?:s|ve) left the company
    this (?:e-?mail )?(?:address|mailbox) is no longer
    nicht im (?:büro|haus)|außer haus|abwesend|(?:im|in) (?:urlaub|elternzeit)|nicht erreichbar
    \babsente?\b|en congés?|fuera de (?:la )?oficina|de vacaciones|\bausente\b|de férias
    fora do escritório|fuori (?:sede|ufficio)|\bassente\b|in ferie|afwezig|niet aanwezig
    (?:met|op) vakantie|(?:på|har) (?:semester|ferie)|\blomalla\b|na urlopie|poza biurem
    na dovolené|в отпуске|不在にして|休暇|休假
""")
# What an absence notice says besides, and a customer would not: who stands in, and what
# becomes of mail.
ABSENCE_ARRANGEMENTS = any_of(r"""
    (?:urgent|urgenc|urgenz|dringend|brådskande|kiireelli|piln|срочн|immediate (?:assistance|help))
        .{0,60}(?:contact|call|reach|e-?mail|wenden|kontakt|обращ)(?!\w* (?:me|moi|mich|mij|my)\b)
    お急ぎの(?:場合|方|ご用)|如有紧急|in my absence|(?:re)?send your (?:message|e-?mail) to
    (?:limited|no|intermittent|without) access to (?:my )?(?:e-?mail|inbox)|limited e-?mail access
    (?:not|n['’]t) (?:be )?(?:being )?(?:monitored|forwarded|(?:checking|reading) (?:my )?e-?mail)
    (?:respond|reply|answer)(?: to)? (?:your|all) (?:message|e-?mail)|get back to you as soon as
    (?:contact|reach out to|direct your)\b(?! me).{0,60}@|nicht (?:weitergeleitet|gelesen)
    meine vertretung|répondrai à votre|responderé a su|responderei|risponderò
""")
RETURN_DATES = any_of(r"""
    (?:i(?: will|['’]ll| am|['’]m)? )?(?:be )?(?:back|return\w*)\b.*|ab .* wieder .*
    i(?: will|['’]ll) (?:respond|reply|get back to you) (?:when|on|upon|after) .*
    je serai de retour .*|(?:volveré|regreso|retorno|rientrerò) .*
""")
# A person who is away and writes about one of these wants something done.
BUSINESS = any_of(r"""
    \b(?:my|our|the|this) (?:order|parcel|package|invoice|payment|booking|account|appointment)
    would like|\b(?:i|we|and) (?:need|want)\b|subscription|password|log ?in|locked
    deliver|\bship|refund|cancel|resched|go ahead|approve|\bso please|\bbut\b|\bsend (?:it|them)\b
    liefer|paket|bestellung|stornier|livr|colis|commande|annul|entreg|paquete|pedido|encomenda
    consegn|pacco|ordine|bezorg|pakket|bestelling|lever|paczk|достав|заказ|配送|配達|注文|订单|发货
""")
