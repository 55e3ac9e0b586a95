"""How bounces, automatic replies and other machine-sent mail name themselves."""

from parlant_adapters.email.reading.vocabulary import any_of

NO_REPLY = any_of(r"""
    no[-_.]?reply|do[-_.]?not[-_.]?(?:reply|respond)|dont[-_.]?reply|no[-_.]?response
    ne[-_.]?pas[-_.]?repondre|no[-_.]?responder|nao[-_.]?responda|non[-_.]?rispondere
    (?:nicht|keine)[-_.]?antwort(?:en)?|niet[-_.]?beantwoorden|mail(?:er)?[-_.]?daemon
    auto[-_.]?(?:reply|responder|response|mailer|confirm|notify)
""")
ROBOT_MAILBOXES = any_of(r"""
    post[-_.]?master|daemon|mail[-_.]?delivery[-_.\w]*|mmdf|bounces?(?:[-+=_].*)?|.*-bounces?
    notifications?|notify|alerts?|newsletters?|listserv|majordomo|mailman(?:-owner)?|cron|automated
    microsoftexchange[0-9a-f]{32}|fbl|feedbackloop|scomp|.*dmarc.*
""")
ROBOT_NAMES = any_of(r"""
    (?:internet )?mail delivery (?:sub)?(?:system|service)|mail(?:er)?[- ]daemon|mail administrator
    cron daemon|postmaster|auto-?responder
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
    メール(?:エラー|送信エラー|配信エラー)|系统退信
""")
# How the first lines of the body begin.
MACHINE_OPENINGS = any_of(r"""
    this (?:(?:e-?mail|message) )?is an? (?:auto(?:matic(?:ally)?|mated)?)[- ]?
        (?:generated |created )?(?:reply|response|message|e-?mail|notification|delivery)
    this (?:e-?mail|message) (?:was|is|has been) (?:created |generated |sent )automatically
    this (?:e-?mail|message) (?:was|is|has been) automatically (?:generated|created|sent)
    (?:hi\. )?this is the (?:\S+ program|mail (?:delivery )?(?:system|agent)) at\b
    the original message was received at
    delivery (?:has failed )?to (?:the following|these) recipients?
    the following address(?:es|\(es\))? (?:had|failed)
    (?:we['’]re )?sorry(?: to have to inform you that|,) (?:we were unable to deliver your message
        |your message could not be)
    your (?:message|e-?mail|mail) (?:to \S+@\S+ )?(?:could not|couldn['’]t|cannot) be delivered
    this is an? (?:e-?mail |spf/dkim/dmarc )?(?:abuse|authentication failure|feedback) report
    dies ist eine automatisch\w* (?:\w+ )?(?:antwort|nachricht|e-mail)
    diese (?:e-mail|nachricht) wurde automatisch|ceci est une? (?:réponse|message) automatique
    est[ae] (?:es|é) u[nm]a? (?:\w+ )automátic[oa]|questa è una risposta automatica
    dit is een automatisch|это автоматическ|このメールは自動
""")
